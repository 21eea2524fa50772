#!/bin/sh
# Holds the includes in src/ to the layers in docs/architecture.md.
set -u
cd "$(dirname "$0")/../src" || exit 1
status=0

may_include() { # folder, then the others that it may include
    allowed=$(echo "$*" | tr ' ' '|')
    grep -rnE '^#include "' "$1" | grep -vE "#include \"($allowed)/" && status=1
}

alone_includes() { # folder, header
    grep -rnE "^#include <$2" . | grep -v "^\./$1/" && status=1
}

may_include base
may_include model base
may_include ocl base model
may_include bench base model ocl kernels
may_include engine base model ocl bench
may_include sensors base model
may_include health base model
may_include store base model
may_include report base model health
may_include service base model health store sensors
may_include http base model health store service report
may_include app base model health service http report

alone_includes base spawn.h
alone_includes ocl CL/
alone_includes store sqlite3.h
alone_includes http microhttpd.h
alone_includes app ini.h
grep -rnE '^#include "ocl/(api|compute_state|query|property)' . | grep -v '^\./ocl/' && status=1

[ $status = 0 ] || echo "these includes cross the layers" >&2
exit $status
