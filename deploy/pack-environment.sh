#!/bin/sh
# Packs a virtual environment and this checkout for spark-submit --archives:
#
#   deploy/pack-environment.sh environment.tar.gz [VENV]
#   spark-submit --archives environment.tar.gz#environment \
#       --conf spark.pyspark.python=./environment/python ... jobs/run.py ...
#
# Executors need the same minor version of Python on their PATH, and nothing else.
set -eu
archive=${1:?usage: pack-environment.sh ARCHIVE.tar.gz [VENV]}
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${2:-$checkout/.venv}/bin/python
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
version=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
cat >"$staging/python" <<LAUNCHER
#!/bin/sh
here=\$(cd "\$(dirname "\$0")" && pwd)
PYTHONPATH=\${PYTHONPATH:+\$PYTHONPATH:}\$here exec python$version -s "\$@"
LAUNCHER
chmod +x "$staging/python"

# Spark brings its own pyspark. The rest that is left out only builds or tests.
tar --create --file "$archive" --use-compress-program 'gzip -1' --anchored \
    --exclude './pyspark' --exclude './spherere' --exclude './__editable__*' --exclude './cmake' \
    --exclude './torch/include' --exclude './torch/test' --exclude './playwright' --exclude './mypy*' \
    --exclude './moto' --exclude './cfnlint' --exclude './pip' \
    --directory "$packages" . --directory "$checkout" spherere --directory "$staging" python
