FROM python:3.11-slim-trixie

# Debian keeps time zone names such as US/Eastern in a package of their own.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tzdata tzdata-legacy \
    && rm -r /var/lib/apt/lists/*

ENV PYTHONUNBUFFERED=1 \
    ENTEMPO_DATA_DIR=/home/entempo/data \
    ENTEMPO_HOST=0.0.0.0

COPY pyproject.toml constraints.txt README.md /source/
COPY engine /source/engine
COPY service /source/service
COPY worker /source/worker
COPY migrations /source/migrations
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --create-home --uid 10001 entempo \
    && install -d -m 700 -o entempo -g entempo /home/entempo/data /home/entempo/.cache

USER entempo
WORKDIR /home/entempo
EXPOSE 8470
CMD ["entempo", "serve"]
