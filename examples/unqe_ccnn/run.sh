#!/usr/bin/env bash
# Two UNQEs, five CCNNs and their ensemble, from raw parallel text and QE data. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|small|paper [OPTION...] [-- more options for every QE model's fairseq-train]
  --langs SRC-TGT    language pair (en-zh; toy: en-de)
  --qe FOLDER        QE data in WMT's layout: train.* and dev.* (runs/data/wmt20-qe/LANGS)
  --parallel PREFIX  raw parallel text, PREFIX.SRC and PREFIX.TGT; may be repeated (the en-zh corpora)
  --valid PREFIX     raw parallel text to validate the predictors on (the en-zh captions' dev set)
  --bert NAME        a Hugging Face name or folder (the target language's BERT)
  --layers 'L ...'   the CCNNs' layers of BERT ('-1 -2 -3 -4 mean'; toy: -1)
  --out FOLDER       where everything goes (runs/unqe_ccnn/LANGS-SIZE)
  --split NAME       the QE split to score at the end (dev)
END
}

small_settings() {
  subwords=(--src-merges 5000 --mt-merges 3000 --min-count 3 --max-words 50)
  predictor=(
    --embed-dim 128 --hidden-dim 256 --dropout 0.1 --max-tokens 8000 --lr 8e-3 --lr-scheduler polynomial_decay
    --warmup-updates 100 --total-num-update 1200 --max-update 1200
  )
  unqe_precision=''
}

paper_settings() {
  subwords=(--src-merges 32000 --mt-merges 32000 --max-words 80)
  predictor=(
    --fp16 --max-tokens 8000 --lr 1e-3 --lr-scheduler inverse_sqrt --warmup-init-lr 1e-7 --warmup-updates 2000
    --max-update 100000 --patience 10 --save-interval-updates 2000
  )
  unqe_precision=--amp
}

read_options() {
  size=${1-} langs=en-zh qe='' parallel=() valid='' bert='' layers='-1 -2 -3 -4 mean' out='' split=dev
  case $size in
    toy)
      small_settings
      langs=en-de layers=-1 predictor+=("${tiny_gru[@]}")
      ;;
    small) small_settings ;;
    paper) paper_settings ;;
    -h | --help) show_help ;;
    *) bad_usage ;;
  esac
  shift
  while (($#)); do
    case $1 in
      --langs) langs=${2-} ;;
      --qe) qe=${2-} ;;
      --parallel) parallel+=("${2-}") ;;
      --valid) valid=${2-} ;;
      --bert) bert=${2-} ;;
      --layers) layers=${2-} ;;
      --out) out=${2-} ;;
      --split) split=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  [[ $layers =~ ^( *(-?[0-9]+|mean))+\ *$ ]] || bad_usage
  out=${out:-runs/unqe_ccnn/$langs-$size}
}

# train_unqe WIDTH: trains a predictor with a readout of this width, and a UNQE on it.
train_unqe() {
  local width=$1
  train "$out/predictor-$width" "$out/data-bin" --task qe_predictor --arch "attention_gru_$width" --l2r-only \
    --label-smoothing 0.1 --adam-betas '(0.9,0.98)' "${predictor[@]}" ${PREDICTOR_OPTIONS:-}
  train_qe "$out/unqe-$width" "$qe" "$langs" --arch qe_unqe --predictor "$out/predictor-$width/checkpoint_last.pt" \
    $unqe_precision --lr 3e-3 --predictor-lr 1e-3 $(schedule_epochs 5 "$lines" 64) "${training_options[@]}"
}

# train_ccnn FOLDER LAYER: it reads the predictor, since the trained UNQE's vectors hold the training lines' answers.
train_ccnn() {
  local folder=$1 layer=$2
  train_qe "$folder" "$qe" "$langs" --arch qe_ccnn --predictor "$out/predictor-700/checkpoint_last.pt" \
    ${bert:+--mt-encoder "$bert"} --bert-layer "$layer" --feature-cache "$out/features.db" \
    --optimizer rmsprop --lr 5e-4 $(schedule_epochs 8 "$lines" 108) "${training_options[@]}"
}

main() {
  default_qe
  if [[ $size == toy ]]; then
    bert=${bert:-$toy/bert}
  fi
  check_qe "$qe"
  fetch_encoders ${bert:+"$bert"}
  prepare_predictor "${subwords[@]}"
  lines=$(count_lines "$qe/train.src")

  local width layer folder unqes=() ccnns=()
  for width in 500 700; do
    train_unqe $width
    unqes+=("$out/unqe-$width/checkpoint_best.pt")
  done
  for layer in $layers; do
    folder=$out/ccnn-${layer#-}
    train_ccnn "$folder" "$layer"
    ccnns+=("$folder/checkpoint_best.pt")
  done

  # The paper's ensemble is the mean of the two systems' means, so each model weighs the other system's count.
  local weights=()
  for _ in "${unqes[@]}"; do
    weights+=("${#ccnns[@]}")
  done
  for _ in "${ccnns[@]}"; do
    weights+=("${#unqes[@]}")
  done
  score_split "$langs" "$qe/$split" "$out/$split.unqe.jsonl" --model "${unqes[@]}"
  score_split "$langs" "$qe/$split" "$out/$split.ccnn.jsonl" --model "${ccnns[@]}"
  score_split "$langs" "$qe/$split" "$out/$split.both.jsonl" --model "${unqes[@]}" "${ccnns[@]}" \
    --weights "${weights[@]}"
  fairseq-qe evaluate --pred "$out/$split".{unqe,ccnn,both}.jsonl --gold "$qe/$split"
}

read_options "$@"
main
