#!/usr/bin/env bash
# The tests on upstream fairseq with Python 3.10, and on fairseq-fixed with 3.12. Needs micromamba.
#   tests/other_pythons.sh [3.10|3.12] [pytest's arguments]
set -euo pipefail
cd "$(dirname "$0")/.."

versions=(3.10 3.12)
case ${1:-} in 3.10 | 3.12) versions=("$1") && shift ;; esac
command -v micromamba >/dev/null || { echo "$0: needs micromamba, to install other Pythons" >&2; exit 2; }

all_but_fairseq='
from importlib.metadata import requires
print(*(line.split(";")[0] for line in requires("fairseq_qe") if not line.startswith("fairseq")), sep="\n")'

failed=0
for version in "${versions[@]}"; do
  folder=$PWD/runs/pythons/$version
  packages=("python=$version" pip 'pytorch=*=cpu*' 'torchaudio=*=cpu*')
  # pip cannot install upstream's release, whose pin of omegaconf it rejects.
  [[ $version != 3.10 ]] || packages+=(fairseq)
  [[ -d $folder ]] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "${packages[@]}"
  install=("$folder/bin/python" -m pip install --quiet)
  rm -rf build
  if [[ $version == 3.10 ]]; then
    "${install[@]}" --no-deps .
    "${install[@]}" --requirement <("$folder/bin/python" -I -c "$all_but_fairseq")
  else
    "${install[@]}" cython setuptools wheel
    "${install[@]}" --no-build-isolation '.[dev]'
  fi
  PATH=$folder/bin:$PATH OMP_NUM_THREADS=1 \
    python -m pytest -n auto --maxprocesses 4 --dist loadfile -m 'not builtin' "$@" || failed=1
done
exit $failed
