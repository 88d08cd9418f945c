"""Contacts from a sensor's rows, one row at a time."""


def contacts(rows, slot):
    """Sorted (start, lower node, higher node, duration), from (time, node, node)."""
    seen = {(time, *sorted(pair)) for time, *pair in rows}
    found = []
    for time, i, j in seen:
        if (time - slot, i, j) not in seen:
            count = 1
            while (time + count * slot, i, j) in seen:
                count += 1
            found.append((time, i, j, count * slot))
    return sorted(found)
