# Sourced by the fetch scripts. README.md describes CORPUS_MIRROR and PYTHON.

here=$(dirname "${BASH_SOURCE[0]}")
mirror=${CORPUS_MIRROR:-https://github.com}
python=${PYTHON:-python3}

die() {
    echo "${0##*/}: error: $*" >&2
    exit 1
}

# need MODULE: stop before any download if Python lacks it.
need() {
    "$python" -c "import $1" 2>/dev/null ||
        die "$python cannot import $1; install it, activate its environment or set PYTHON"
}

# begin OUT: make a scratch folder $work. Its subfolder $stage becomes OUT on `finish`.
begin() {
    out=$1
    if [[ -e $out && (! -d $out || -n $(ls -A -- "$out")) ]]; then
        die "$out: already exists; remove it or choose another folder"
    fi
    work=$({ mkdir -p -- "$(dirname -- "$out")" && mktemp -d -- "${out%/}.tmp.XXXXXX"; } 2>/dev/null) ||
        die "$out: cannot be written"
    trap 'rm -rf -- "$work"' EXIT
    stage=$work/out
    mkdir -- "$stage"
}

finish() {
    if [[ -d $out ]]; then mv -- "$stage"/* "$out"; else mv -- "$stage" "$out"; fi
    echo "wrote $out" >&2
}

# download URL_PATH FILE
download() {
    local url=${mirror%/}/$1 why
    [[ $mirror == *://* ]] || die "CORPUS_MIRROR=$mirror: neither a URL nor a folder"
    why=$(curl --fail --silent --show-error --location --retry 3 --output "$2" "$url" 2>&1) ||
        die "$url: ${why##*$'\n'}"
}

# from_clone REPO FILE GIT_ARGUMENTS...
from_clone() {
    local clone=${mirror%/}/$1 file=$2 why
    shift 2
    why=$(git -C "$clone" "$@" 2>&1 >"$file") || die "$clone: git $*: ${why##*$'\n'}"
}

# fetch_file REPO COMMIT PATH FILE
fetch_file() {
    echo "fetching $1: $3" >&2
    if [[ -d $mirror ]]; then from_clone "$1" "$4" cat-file blob "$2:$3"; else download "$1/raw/$2/$3" "$4"; fi
}

# fetch_tree REPO COMMIT FILE: the whole repository, as a .tar.gz.
fetch_tree() {
    echo "fetching $1" >&2
    if [[ -d $mirror ]]; then
        from_clone "$1" "$3" archive --format=tar.gz "$2"
    else
        download "$1/archive/$2.tar.gz" "$3"
    fi
}

# unpack FOLDER: from FOLDER.tar.gz.
unpack() {
    mkdir -- "$1"
    tar -xzf - -C "$1" <"$1.tar.gz" 2>/dev/null ||
        die "${1##*/}.tar.gz from $mirror: cannot be unpacked; it is damaged, or the disk is full"
}

# fetch_repository REPO COMMIT FOLDER: the repository's files, directly in FOLDER.
fetch_repository() {
    fetch_tree "$1" "$2" "$3.whole.tar.gz"
    unpack "$3.whole"
    # GitHub's archives have one folder at the top, and a clone's have none.
    if [[ -d $mirror ]]; then mv -- "$3.whole" "$3"; else mv -- "$3.whole"/* "$3"; fi
}
