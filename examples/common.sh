# What the recipes share. Each run.sh sources this file, and defines usage.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# glibc would hand each step's memory back to the system, and fault it in again.
export MALLOC_TRIM_THRESHOLD_=4000000000 MALLOC_MMAP_THRESHOLD_=2000000000

# The languages of XLM-R.
xlmr_languages=af,am,ar,as,az,be,bg,bn,br,bs,ca,cs,cy,da,de,el,en,eo,es,et,eu,fa,fi,fr,fy,ga,gd,gl,gu,ha,he,hi,hr,hu,hy,id,is,it
xlmr_languages+=,ja,jv,ka,kk,km,kn,ko,ku,ky,la,lo,lt,lv,mg,mk,ml,mn,mr,ms,my,nb,ne,nl,no,om,or,pa,pl,ps,pt,ro,ru,sa,sd,si,sk,sl
xlmr_languages+=,so,sq,sr,su,sv,sw,ta,te,th,tl,tr,ug,uk,ur,uz,vi,xh,yi,zh

die() {
  echo "run.sh: $1" >&2
  exit 2
}

show_help() {
  usage
  exit 0
}

bad_usage() {
  usage >&2
  exit 2
}

is_positive() {
  [[ $1 =~ ^[1-9][0-9]*$ ]]
}

# existing FILE: prints the name of FILE.gz if only that exists, and otherwise FILE.
existing() {
  if [[ ! -e $1 && -e $1.gz ]]; then
    echo "$1.gz"
  else
    echo "$1"
  fi
}

# count_lines FILE...: prints how many lines the files have together.
count_lines() {
  local file lines total=0
  for file in "$@"; do
    file=$(existing "$file")
    [[ -f $file ]] || die "$file: no such file"
    # Unlike wc, grep counts a last line that has no line break. It fails on an empty file.
    lines=$(gzip -cdf -- "$file" | grep -ac '' || true)
    total=$((total + lines))
  done
  echo $total
}

# check_aligned PREFIX SUFFIX...: refuses files that are missing, or that differ in their numbers of lines.
check_aligned() {
  local prefix=$1 first=$2 suffix expected found
  expected=$(count_lines "$prefix.$first")
  for suffix in "${@:3}"; do
    found=$(count_lines "$prefix.$suffix")
    ((found == expected)) || die "$prefix.$suffix has $found lines, and $prefix.$first has $expected"
  done
}

# check_qe FOLDER [SUFFIX...]: checks its train and dev sets, and $split. Train must have these files too.
check_qe() {
  local folder=$1 set suffix labels
  shift
  check_aligned "$folder/train" src "$@"
  for set in train dev "${split:-dev}"; do
    labels=()
    for suffix in hter da tags source_tags; do
      if [[ -e $(existing "$folder/$set.$suffix") ]]; then
        labels+=("$suffix")
      fi
    done
    check_aligned "$folder/$set" src mt "${labels[@]}"
  done
}

# fetch_encoders NAME...
fetch_encoders() {
  python "$root/examples/fetch_encoders.py" "$@" || exit 2
}

# fetch_unless_replaced NAME...: the same, unless the options after "--" name other encoders.
fetch_unless_replaced() {
  [[ " ${training_options[*]}" =~ \ --encoder(-from)?[\ =] ]] || fetch_encoders "$@"
}

# Generates small corpora and tiny encoders, and sets $toy to their folder.
make_toy_inputs() {
  mkdir -p "$out"
  toy=$(cd "$out" && pwd)/toy-inputs
  [[ -d $toy ]] || python "$root/examples/toy_inputs/write_toy_inputs.py" "$toy"
}

# For the toy size: sets $qe, $parallel and $valid to generated data, unless the user named their own.
default_to_toy_data() {
  make_toy_inputs
  if [[ $langs != en-de ]]; then
    [[ -n $qe ]] || die "the toy data is en-de; for $langs, name your own with --qe"
    return
  fi
  qe=${qe:-$toy/qe}
  if ((${#parallel[@]} == 0)); then
    parallel=("$toy/parallel/train") valid=${valid:-$toy/parallel/valid}
  fi
}

tiny_transformer=(
  --encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 16 --decoder-embed-dim 16 --encoder-ffn-embed-dim 32
  --decoder-ffn-embed-dim 32 --encoder-attention-heads 2 --decoder-attention-heads 2
)
tiny_gru=(--embed-dim 12 --hidden-dim 16)

# fetch_qe EDITION PAIR: fetches MLQE-PE's post-edits into runs/data/EDITION-qe/PAIR.
fetch_qe() {
  local edition=$1 pair=$2
  local folder=runs/data/$edition-qe/$pair
  [[ -d $folder ]] || "$root/preprocess/fetch-mlqe-pe.sh" "$edition" "$pair" "$folder"
}

# Fetches the English-Chinese parallel corpora into runs/data/en-zh.
fetch_en_zh() {
  [[ -d runs/data/en-zh ]] || "$root/preprocess/fetch-en-zh.sh" runs/data/en-zh
}

# Sets $qe to WMT20's data for $langs, unless the user named a folder.
default_qe() {
  if [[ $size == toy ]]; then
    default_to_toy_data
  elif [[ -z $qe ]]; then
    fetch_qe wmt20 "$langs"
    qe=runs/data/wmt20-qe/$langs
  fi
}

# Cleans $parallel and $valid, or else the English-Chinese corpora, into $out/clean.
clean_parallel() {
  if [[ -d $out/clean ]]; then
    return
  fi
  if ((${#parallel[@]} == 0)) && [[ $langs == en-zh || $langs == zh-en ]]; then
    fetch_en_zh
    parallel=(runs/data/en-zh/{captions,dialogue,python-docs}/train)
    valid=${valid:-runs/data/en-zh/captions/dev}
  fi
  if ((${#parallel[@]} == 0)) || [[ -z $valid ]]; then
    die "give parallel text for $langs with --parallel and --valid"
  fi
  fairseq-qe clean -l "$langs" --train "${parallel[@]}" --valid "$valid" --out "$out/clean"
}

# prepare_predictor OPTION...: makes $out/data-bin, with a vocabulary that covers the QE data.
prepare_predictor() {
  if [[ -d $out/data-bin ]]; then
    return
  fi
  clean_parallel
  fairseq-qe prepare -l "$langs" --train "$out/clean/train" --valid "$out/clean/valid" \
    --qe-train "$qe/train" "$@" --out "$out/data-bin"
}

# train FOLDER ARGUMENT...: runs fairseq-train, in $workers processes if that is set, and saves into FOLDER.
# In the toy size, it stops after a few updates.
# fairseq would take one more step in a run that has finished, so such a run leaves a file named "done".
train() {
  local folder=$1
  shift
  if [[ -e $folder/done ]]; then
    return
  fi
  local checkpoints=(--keep-interval-updates 1)
  if [[ $* != *--keep-last-epochs* ]]; then
    checkpoints+=(--no-epoch-checkpoints)
  fi
  local limit=()
  if [[ $size == toy ]]; then
    limit=(--max-update 4)
  fi
  local launcher=()
  if ((${workers:-1} > 1)); then
    launcher=(torchrun --standalone --nproc-per-node "$workers" --no-python)
  fi
  "${launcher[@]}" fairseq-train --user-dir "$root/fairseq_qe" --clip-norm 1 --num-workers 0 "${checkpoints[@]}" \
    --log-format simple --log-interval 50 "$@" "${limit[@]}" --save-dir "$folder"
  touch "$folder/done"
}

# has_scores FOLDER: whether its validation set has sentence scores, and not only tags.
has_scores() {
  local file
  for file in "$1"/{dev,valid}.{hter,da}; do
    if [[ -e $(existing "$file") ]]; then
      return 0
    fi
  done
  return 1
}

# train_qe FOLDER DATA PAIRS OPTION...: keeps the best checkpoint by Pearson, or by MCC if dev has only tags.
train_qe() {
  local folder=$1 data=$2 pairs=$3
  shift 3
  local first_pair=${pairs%%,*} metric=mcc
  if has_scores "$data" || has_scores "$data/$first_pair"; then
    metric=pearson
  fi
  train "$folder" "$data" --task quality_estimation --langs "$pairs" \
    --best-checkpoint-metric $metric --maximize-best-checkpoint-metric "$@"
}

# schedule_updates UPDATES BATCH: prints options for a rate that warms up, and falls to zero at the last update.
schedule_updates() {
  local updates=$1 batch=$2
  echo "--batch-size $batch --lr-scheduler polynomial_decay --warmup-updates $((updates * 7 / 100))" \
    "--total-num-update $updates --max-update $updates"
}

# schedule_epochs EPOCHS LINES BATCH: the same, for so many passes over so many lines.
schedule_epochs() {
  local epochs=$1 lines=$2 batch=$3
  local updates_per_epoch=$(((lines + batch - 1) / batch))
  schedule_updates $((epochs * updates_per_epoch)) "$batch"
}

# score_split PAIR PREFIX OUTPUT OPTION...: scores PREFIX.src and PREFIX.mt.
score_split() {
  local pair=$1 prefix=$2 output=$3
  shift 3
  fairseq-qe score -l "$pair" --tokenized --src "$(existing "$prefix.src")" --mt "$(existing "$prefix.mt")" \
    --out "$output" "$@"
}

# score_and_evaluate MODEL PAIR PREFIX OUTPUT: scores a split into OUTPUT, and prints its metrics.
score_and_evaluate() {
  local model=$1 pair=$2 prefix=$3 output=$4
  score_split "$pair" "$prefix" "$output" --model "$model"
  fairseq-qe evaluate --pred "$output" --gold "$prefix"
}
