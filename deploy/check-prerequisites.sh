#!/bin/sh
# Names everything that `make` needs and this machine lacks.
python=${PYTHON:-python3}
java=${JAVA_HOME:+$JAVA_HOME/bin/}java
missing=0
lacks() {
    echo "Missing: $1. On Debian or Ubuntu: sudo apt install $2" >&2
    missing=1
}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; then
    echo "Missing: Python 3.15 or later. If it is not $python, name it: make PYTHON=python3.15" >&2
    missing=1
else
    "$python" -c 'import ensurepip, venv' 2>/dev/null || lacks "Python's venv module" python3-venv
    include=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
    [ -f "$include/Python.h" ] || lacks "Python's headers, to build Horovod" python3-dev
fi
version=$("$java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
[ "${version:-0}" -ge 17 ] || lacks "Java 17 or later, for Spark" default-jre-headless
command -v "${CXX:-c++}" >/dev/null || lacks "a C++ compiler, to build Horovod" build-essential
if [ "$(uname -s)" = Darwin ] && ! pkg-config --exists 'libuv >= 1.26' 2>/dev/null; then
    echo "Missing: pkg-config or libuv, to build Horovod. Run: brew install pkg-config libuv" >&2
    missing=1
fi
exit $missing
