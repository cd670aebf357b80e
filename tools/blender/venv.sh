# Makes Python environments under the target directory. Source it after common.sh.

# Nothing is written beside the sources.
export PYTHONDONTWRITEBYTECODE=1

# Installs the Debian packages given as arguments.
install_packages() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# Sets `$venv` to an environment that holds tools/$2/requirements-$1.txt, where $2 is `blender` unless it is given.
# The wheels of bpy 4.5 need Python 3.11.
need_venv() {
    local pins=tools/${2:-blender}/requirements-$1.txt
    venv=$target/${2:-blender}/$1
    cmp -s "$pins" "$venv/installed.txt" && return
    python3.11 -c 'import ensurepip' 2>/dev/null || install_packages python3.11-venv
    python3.11 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --requirement "$pins"
    cp "$pins" "$venv/installed.txt"
}
