# What the recipes share. Sourced by each run.sh.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# glibc would hand each step's memory back to the system, and fault it in again.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=2000000000

die() {
  echo "run.sh: $1" >&2
  exit 2
}

# read_options ARGUMENT...: each "--an-option VALUE" that the recipe's usage lists sets the caller's "an_option", or is
# added to it if that is an array. "more" gets what follows "--".
read_options() {
  local variable
  while (($#)) && [[ $1 != -- ]]; do
    [[ $# -gt 1 && $1 =~ ^--[a-z-]+$ && $(usage 0) == *$'\n'"  $1 "* ]] || usage 2 >&2
    variable=${1#--} variable=${variable//-/_}
    if [[ $(declare -p "$variable") == 'declare -a'* ]]; then
      eval "$variable"'+=("$2")'
    else
      printf -v "$variable" %s "$2"
    fi
    shift 2
  done
  more=("${@:2}")
}

# fetch_qe EDITION PAIR: MLQE-PE's post-edits, into runs/data/EDITION-qe/PAIR.
fetch_qe() {
  [[ -d runs/data/$1-qe/$2 ]] || "$root/preprocess/fetch-mlqe-pe.sh" "$1" "$2" "runs/data/$1-qe/$2"
}

# Unless the user named a folder, sets the caller's "qe" to WMT20's.
default_qe() {
  [[ -z $qe ]] || return 0
  fetch_qe wmt20 "$langs"
  qe=runs/data/wmt20-qe/$langs
}

# Cleans the caller's "parallel" and "valid", or else the en-zh corpora, into $out/clean.
clean_parallel() {
  [[ ! -d $out/clean ]] || return 0
  if ((${#parallel[@]} == 0)) && [[ $langs == en-zh || $langs == zh-en ]]; then
    [[ -d runs/data/en-zh ]] || "$root/preprocess/fetch-en-zh.sh" runs/data/en-zh
    parallel=(runs/data/en-zh/{captions,dialogue,python-docs}/train)
    valid=${valid:-runs/data/en-zh/captions/dev}
  fi
  if ((${#parallel[@]} == 0)) || [[ -z $valid ]]; then
    die "give parallel text for $langs with --parallel and --valid"
  fi
  fairseq-qe clean -l "$langs" --train "${parallel[@]}" --valid "$valid" --out "$out/clean"
}

# prepare_predictor OPTION...: $out/data-bin, with a vocabulary that covers the QE data.
prepare_predictor() {
  [[ ! -d $out/data-bin ]] || return 0
  clean_parallel
  fairseq-qe prepare -l "$langs" --train "$out/clean/train" --valid "$out/clean/valid" --qe-train "$qe/train" "$@" \
    --out "$out/data-bin"
}

# start COMMAND...: runs it, beside others if $JOBS allows more than one at a time. finish waits for all.
started=()
start() {
  if ((${JOBS:-1} < 2)); then
    "$@"
    return
  fi
  trap 'kill 0' INT
  ((${#started[@]} < JOBS)) || { wait "${started[0]}"; started=("${started[@]:1}"); }
  "$@" &
  started+=($!)
}

finish() {
  while ((${#started[@]})); do
    wait "${started[0]}"
    started=("${started[@]:1}")
  done
}

# train FOLDER ARGUMENT...: fairseq would take one more step in a run that has finished, so each leaves a mark.
train() {
  local folder=$1
  shift
  [[ -e $folder/done ]] && return
  local keep=--no-epoch-checkpoints
  [[ $* != *--keep-last-epochs* ]] || keep=
  fairseq-train --user-dir "$root/fairseq_qe" --clip-norm 1 --num-workers 0 $keep \
    --keep-interval-updates 1 --log-format simple --log-interval 50 "$@" --save-dir "$folder"
  touch "$folder/done"
}

# train_qe FOLDER DATA PAIRS OPTION...: keeps the best checkpoint by Pearson, or by MCC if dev has only tags.
train_qe() {
  local folder=$1 data=$2 pairs=$3 metric=mcc file
  shift 3
  for file in "$data"/{,"${pairs%%,*}"/}{dev,valid}.{hter,da}{,.gz}; do
    [[ -e $file ]] && metric=pearson
  done
  train "$folder" "$data" --task quality_estimation --langs "$pairs" \
    --best-checkpoint-metric $metric --maximize-best-checkpoint-metric "$@"
}

# schedule EPOCHS LINES BATCH: options for a rate that warms up, and falls to zero at the last update.
schedule() {
  local updates=$((($2 + $3 - 1) / $3 * $1))
  echo "--batch-size $3 --lr-scheduler polynomial_decay --warmup-updates $((updates * 7 / 100))" \
    "--total-num-update $updates --max-update $updates"
}

# existing FILE: its name, or that of its .gz.
existing() {
  if [[ -e $1 || ! -e $1.gz ]]; then echo "$1"; else echo "$1.gz"; fi
}

# count_lines FILE...
count_lines() {
  local file total=0
  for file in "$@"; do
    file=$(existing "$file")
    [[ -f $file ]] || die "$file: no such file"
    total=$((total + $(gzip -cdf -- "$file" | grep -ac '' || true)))
  done
  echo $total
}

# score_split PAIR PREFIX OUT OPTION...
score_split() {
  fairseq-qe score -l "$1" --tokenized --src "$(existing "$2.src")" --mt "$(existing "$2.mt")" --out "$3" "${@:4}"
}

# judge FOLDER PAIR PREFIX NAME: scores a split with the best checkpoint into FOLDER/NAME.jsonl, and evaluates it.
judge() {
  score_split "$2" "$3" "$1/$4.jsonl" --model "$1/checkpoint_best.pt"
  fairseq-qe evaluate --pred "$1/$4.jsonl" --gold "$3"
}
