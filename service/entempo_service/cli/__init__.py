"""The `entempo` command. Modules import the server and the engine only inside their commands."""

import typer

from entempo_service.cli import admin, analyses, example, records, server

app = typer.Typer(
    help="Entempo: who interacts with whom, and when.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    records.upload,
    records.append,
    records.revert,
    records.datasets,
    records.events,
    records.versions,
    records.attach,
    records.report,
    example.example,
):
    app.command(rich_help_panel="Analysis")(command)
analyses.add_commands(app)
app.add_typer(records.jobs, name="jobs", rich_help_panel="Analysis")
for command in (server.serve, server.api, server.worker, server.migrate):
    app.command(rich_help_panel="Server")(command)
app.command(rich_help_panel="Administration")(admin.backup)
app.command(rich_help_panel="Administration")(admin.restore)
app.add_typer(admin.user, name="user", rich_help_panel="Administration")


def main() -> None:
    app()
