#!/usr/bin/env bash
# The cross-encoder, from QE data to metrics. Run it again to resume.
# shellcheck disable=SC2046
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh small|base|large [OPTION...] [-- more options for fairseq-train]
  --langs SRC-TGT  language pair, or several with commas (en-zh)
  --qe FOLDER      train.* and dev.* in WMT's layout; for several pairs, a subfolder each (runs/data/wmt20-qe)
  --epochs N       passes over the training data (2)
  --pseudo NAME    first train an epoch on pseudo data, made from train.pe by this masked language model
  --out FOLDER     where everything goes (runs/cross_encoder/LANGS-SIZE)
  --split NAME     the split to score at the end (dev)
END
  exit "$1"
}

main() {
  local size=${1:-} langs=en-zh qe='' epochs=2 pseudo='' out='' split=dev
  case $size in small | base | large) shift ;; -h | --help) usage 0 ;; *) usage 2 >&2 ;; esac
  read_options "$@"
  set -- "${more[@]}"
  [[ $epochs =~ ^[1-9][0-9]*$ ]] || usage 2 >&2
  out=${out:-runs/cross_encoder/$langs-$size${pseudo:+-pseudo}}

  local pairs pair folders=()
  IFS=, read -ra pairs <<<"$langs"
  for pair in "${pairs[@]}"; do
    [[ -n $qe ]] || fetch_qe wmt20 "$pair"
    folders+=("${qe:-runs/data/wmt20-qe}/$pair")
  done
  [[ -z $qe || ${#pairs[@]} -gt 1 || ! -e $(existing "$qe/train.src") ]] || folders=("$qe")

  local model lines
  case $size in
    small) model=(--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --cpu-bf16 --lr 2e-4) ;;
    base) model=(--encoder FacebookAI/xlm-roberta-base --cpu-bf16 --lr 6e-5) ;;
    large) model=(--encoder FacebookAI/xlm-roberta-large --amp --lr 2e-5 --layer-lr-decay 0.95) ;;
  esac
  lines=$(count_lines "${folders[@]/%//train.src}")
  model=("${qe:-runs/data/wmt20-qe}" "$langs" --arch qe_cross_encoder --weight-decay 0.01 "${model[@]}")
  if [[ -n $pseudo ]]; then
    ((${#pairs[@]} == 1)) || die "--pseudo takes one language pair"
    local real=${folders[0]}/train made
    mkdir -p "$out"
    made=$(cd "$out" && pwd)/pseudo
    [[ -e $made.tags ]] || fairseq-qe pseudo -l "$langs" --tokenized --src "$(existing "$real.src")" \
      --pe "$(existing "$real.pe")" --like "$real" --generator "$pseudo" --out "$made"
    train_qe "$out/stage1" "${model[@]}" --train-subset "$made" $(schedule 1 "$lines" 16) "$@"
    model+=(--finetune-from-model "$out/stage1/checkpoint_best.pt")
  fi
  train_qe "$out" "${model[@]}" $(schedule "$epochs" "$lines" 16) "$@"
  for pair in "${!pairs[@]}"; do
    echo "${pairs[pair]}"
    judge "$out" "${pairs[pair]}" "${folders[pair]}/$split" "$split.${pairs[pair]}"
  done
}

main "$@"
