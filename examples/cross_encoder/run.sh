#!/usr/bin/env bash
# The cross-encoder, from QE data to metrics. Run it again to resume.
# shellcheck disable=SC2046
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|small|base|large [OPTION...] [-- more options for fairseq-train]
  --langs SRC-TGT  language pair, or several with commas (en-zh; toy: en-de)
  --qe FOLDER      train.* and dev.* in WMT's layout; for several pairs, a subfolder each (runs/data/wmt20-qe)
  --epochs N       passes over the training data (2; large: 3)
  --pseudo NAME    first train an epoch on pseudo data, made from train.pe by this masked language model
  --out FOLDER     where everything goes (runs/cross_encoder/LANGS-SIZE)
  --split NAME     the split to score at the end (dev)
END
}

read_options() {
  size=${1-} langs=en-zh qe='' parallel=() valid='' epochs=2 pseudo='' out='' split=dev
  case $size in
    toy) encoder=(--cpu-bf16 --lr 2e-4) langs=en-de ;;
    small) encoder=(--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --cpu-bf16 --lr 2e-4) ;;
    base) encoder=(--encoder FacebookAI/xlm-roberta-base --cpu-bf16 --lr 6e-5) ;;
    large)
      encoder=(
        --encoder FacebookAI/xlm-roberta-large --adapter-rank 16 --cpu-bf16 --lr 7e-4 --layer-lr-decay 0.95
        --save-interval-updates 438
      )
      epochs=3
      ;;
    -h | --help) show_help ;;
    *) bad_usage ;;
  esac
  shift
  while (($#)); do
    case $1 in
      --langs) langs=${2-} ;;
      --qe) qe=${2-} ;;
      --epochs) epochs=${2-} ;;
      --pseudo) pseudo=${2-} ;;
      --out) out=${2-} ;;
      --split) split=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  is_positive "$epochs" || bad_usage
  out=${out:-runs/cross_encoder/$langs-$size${pseudo:+-pseudo}}
  IFS=, read -ra pairs <<<"$langs"
}

# folder_of PAIR: prints where its data is. The files of a single pair need no subfolder.
folder_of() {
  if ((${#pairs[@]} == 1)) && [[ -e $(existing "$qe/train.src") ]]; then
    echo "$qe"
  else
    echo "$qe/$1"
  fi
}

# train_encoder FOLDER EPOCHS OPTION...
train_encoder() {
  local folder=$1 passes=$2
  shift 2
  train_qe "$folder" "$qe" "$langs" --arch qe_cross_encoder --weight-decay 0.01 "${encoder[@]}" "$@" \
    $(schedule_epochs "$passes" "$lines" 16) "${training_options[@]}"
}

train_on_pseudo_data() {
  ((${#pairs[@]} == 1)) || die "--pseudo takes one language pair"
  local real made
  real=$(folder_of "$langs")/train
  mkdir -p "$out"
  made=$(cd "$out" && pwd)/pseudo
  if [[ ! -e $made.tags ]]; then
    fairseq-qe pseudo -l "$langs" --tokenized --src "$(existing "$real.src")" --pe "$(existing "$real.pe")" \
      --like "$real" --generator "$pseudo" --out "$made"
  fi
  train_encoder "$out/stage1" 1 --train-subset "$made"
}

main() {
  local pair sources=()
  if [[ $size == toy ]]; then
    default_to_toy_data
    encoder+=(--encoder "$toy/xlm-roberta")
  elif [[ -z $qe ]]; then
    qe=runs/data/wmt20-qe
    for pair in "${pairs[@]}"; do
      fetch_qe wmt20 "$pair"
    done
  fi
  for pair in "${pairs[@]}"; do
    check_qe "$(folder_of "$pair")" ${pseudo:+pe}
    sources+=("$(folder_of "$pair")/train.src")
  done
  lines=$(count_lines "${sources[@]}")

  if [[ -n $pseudo ]]; then
    train_on_pseudo_data
    train_encoder "$out" "$epochs" --finetune-from-model "$out/stage1/checkpoint_best.pt"
  else
    train_encoder "$out" "$epochs"
  fi

  for pair in "${pairs[@]}"; do
    echo "$pair"
    score_and_evaluate "$out/checkpoint_best.pt" "$pair" "$(folder_of "$pair")/$split" "$out/$split.$pair.jsonl"
  done
}

read_options "$@"
main
