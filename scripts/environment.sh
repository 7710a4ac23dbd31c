# Sourced by the other scripts. `prepare TARGET` installs into ./.venv, once, and activates it.
cd "$(dirname "$0")/.." || exit

prepare() {
    if [ ! -x .venv/bin/python ]; then
        python=$(command -v "${PYTHON:-python3}" || command -v python) || python=false
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "stridelab needs Python 3.11 or later. Set PYTHON to its path." >&2
            exit 2
        }
        "$python" -m venv .venv
    fi
    export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"
    # Modules are compiled when first imported, which is far less work than compiling them all.
    unset PYTHONDONTWRITEBYTECODE
    stamp=".venv/installed-$(echo "$1" | cat - pyproject.toml constraints.txt | cksum | tr ' ' -)"
    if [ ! -e "$stamp" ]; then
        echo "Installing into .venv; this takes a minute or two, once." >&2
        ${INSTALLER:-pip} install --quiet --no-compile --constraint constraints.txt --editable "$1"
        touch "$stamp"
    fi
}
