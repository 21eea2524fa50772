"""Turns the output of `clvitals help --json` into the manual page."""
import json
import re
import sys

HEAD = r""".\" `make docs` writes this page from the commands' own tables.
.TH CLVITALS 1 "" clvitals
.SH NAME
clvitals \- GPU inventory, telemetry, verified benchmarks and health
.SH SYNOPSIS
\fBclvitals\fP \fICOMMAND\fP [\fIOPTION\fP...]
.SH DESCRIPTION
clvitals tells what GPUs a machine has, how they are doing, and whether they compute correctly at
full speed. Only \fBserve\fP is a daemon. The other commands have it do their work if it is running,
and all but \fBpause\fP, \fBresume\fP and \fBusage\fP also work without it."""

TAIL = r""".SH EXIT STATUS
Unless a command says otherwise, it gives 0 for success and 1 for failure. Bad arguments or settings
give 2.
.SH FILES
.TP
.I /etc/clvitals/clvitals.conf
Lists every setting with its default.
.TP
.I /var/lib/clvitals
The state directory, for those who can write it. Others use \fI~/.local/state/clvitals\fP.
.SH SEE ALSO
The pages in \fI/usr/local/share/doc/clvitals/docs\fP, and the samples for Prometheus, Grafana,
Slurm and Kubernetes in \fI/usr/local/share/clvitals\fP."""


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub("`(.*?)`", r"\\fB\1\\fP", text)


def print_options(options: list[dict[str, str]]) -> None:
    for option in options:
        value = rf" \fI{escape(option['value'])}\fP" if option["value"] else ""
        print(".TP", rf"\fB\-\-{escape(option['name'])}\fP{value}", escape(option["description"]),
              sep="\n")


def main() -> None:
    tables = json.load(sys.stdin)
    print(HEAD, ".SH COMMANDS", sep="\n")
    for command in tables["commands"]:
        usage = " ".join(filter(None, [command["name"], command["arguments"]]))
        print(f".SS {escape(usage)}", escape(command["description"]), sep="\n")
        print_options(command["options"])
        if command["exit_status"]:
            print(".PP\nExit status:", escape(command["exit_status"]))
        print(".PP\nExample:", escape(f"`{command['example']}`"))
    print(".SH OPTIONS OF EVERY COMMAND")
    print_options(tables["options"])
    print(".SH DEVICES", escape(tables["devices"]), TAIL, sep="\n")


if __name__ == "__main__":
    main()
