#!/usr/bin/env bash
# One cross-encoder for several pairs, which knows gross errors, as a slim file. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|small|base [OPTION...] [-- more options for fairseq-train]
  --langs PAIRS     language pairs, with commas (MLQE-PE's seven; toy: en-de)
  --qe FOLDER       a subfolder for each, with train.* and dev.* in WMT's layout, and train.pe (runs/data/wmt21-qe)
  --extra N         lines of each pair that become post-edits, and changed numbers or names; twice as many become gross errors (200)
  --generator NAME  for lines that have no number or name to change (FacebookAI/xlm-roberta-base)
  --updates N       of 16 lines each (4000)
  --out FOLDER      where everything goes (runs/multilingual/SIZE)
END
}

read_options() {
  size=${1-} langs=en-de,en-zh,et-en,ne-en,ro-en,ru-en,si-en qe='' extra=200 updates=4000 out=''
  generator=FacebookAI/xlm-roberta-base
  case $size in
    toy) encoder=(--lr 1e-3 --freeze-layers 1) langs=en-de extra=10 generator='' ;;
    small) encoder=(--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --lr 1.5e-3) ;;
    base) encoder=(--encoder FacebookAI/xlm-roberta-base --lr 1e-3) ;;
    -h | --help) show_help ;;
    *) bad_usage ;;
  esac
  shift
  while (($#)); do
    case $1 in
      --langs) langs=${2-} ;;
      --qe) qe=${2-} ;;
      --extra) extra=${2-} ;;
      --generator) generator=${2-} ;;
      --updates) updates=${2-} ;;
      --out) out=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  is_positive "$extra" || bad_usage
  is_positive "$updates" || bad_usage
  out=${out:-runs/multilingual/$size}
  IFS=, read -ra pairs <<<"$langs"
}

# slice FROM FIRST LAST TO: copies these lines of FROM.src and FROM.pe to TO.src and TO.pe.
slice() {
  local from=$1 first=$2 last=$3 to=$4 side
  for side in src pe; do
    gzip -cdf -- "$(existing "$from.$side")" | sed -n "$first,${last}p" >"$to.$side"
  done
}

# add_pair PAIR: copies its real sets into $out/data/PAIR, and makes three more from its post-edits.
add_pair() {
  local pair=$1
  local real=$qe/$pair/train folder=$out/data/$pair
  if [[ -e $folder/done ]]; then
    return
  fi
  mkdir -p "$folder"
  cp "$qe/$pair"/{train,dev}.* "$folder"

  slice "$real" 1 "$extra" "$folder/right"
  cp "$folder/right.pe" "$folder/right.mt"
  fairseq-qe label --mt "$folder/right.mt" --pe "$folder/right.pe" --out "$folder/right"

  local options=(
    -l "$pair" --tokenized --like "$real" --generator "$generator" --gross 1
    --src "$folder/lines.src" --pe "$folder/lines.pe"
  )
  slice "$real" $((extra + 1)) $((2 * extra)) "$folder/lines"
  fairseq-qe pseudo "${options[@]}" --gross-kinds number name --out "$folder/changed"

  slice "$real" $((2 * extra + 1)) $((4 * extra)) "$folder/lines"
  rm -f "$folder/gross.da"
  fairseq-qe pseudo "${options[@]}" --gross-kinds copy unrelated cut loop --out "$folder/gross"
  if [[ -e $(existing "$real.da") ]]; then
    # Nobody has assessed these lines. They are given the z-score of a very bad translation.
    sed 's/.*/-2.5/' "$folder/gross.hter" >"$folder/gross.da"
  fi
  touch "$folder/done"
}

main() {
  local pair
  if [[ $size == toy ]]; then
    make_toy_inputs
    qe=${qe:-$toy/pairs} generator=${generator:-$toy/bert} encoder+=(--encoder "$toy/xlm-roberta")
  elif [[ -z $qe ]]; then
    qe=runs/data/wmt21-qe
    for pair in "${pairs[@]}"; do
      fetch_qe wmt21 "$pair"
    done
  fi
  for pair in "${pairs[@]}"; do
    check_qe "$qe/$pair" pe
  done
  for pair in "${pairs[@]}"; do
    add_pair "$pair"
  done

  train_qe "$out" "$out/data" "$langs" --arch qe_cross_encoder --train-subset train,right,changed,gross \
    --mix-layers --score-from-tags --word-priors --other-languages $xlmr_languages --adapter-rank 16 --head-lr 1e-3 \
    --freeze-layers 3 --da-weight 0.2 --gross-da -1 --cpu-int8 --save-interval-updates 1200 \
    "${encoder[@]}" $(schedule_updates "$updates" 16) "${training_options[@]}"
  fairseq-qe export --model "$out/checkpoint_best.pt" --out "$out/model.safetensors"

  for pair in "${pairs[@]}"; do
    echo "$pair"
    score_and_evaluate "$out/model.safetensors" "$pair" "$out/data/$pair/dev" "$out/dev.$pair.jsonl"
  done
}

read_options "$@"
main
