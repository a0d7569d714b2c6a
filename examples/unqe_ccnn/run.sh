#!/usr/bin/env bash
# Two UNQEs, five CCNNs and their ensemble, from raw parallel text and QE data. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh small|paper [OPTION...] [-- more options for every QE model's fairseq-train]
  --langs SRC-TGT    language pair (en-zh)
  --qe FOLDER        QE data in WMT's layout: train.* and dev.* (runs/data/wmt20-qe/LANGS)
  --parallel PREFIX  raw parallel text, PREFIX.SRC and PREFIX.TGT; may be repeated (the en-zh corpora)
  --valid PREFIX     raw parallel text to validate the predictors on (the en-zh captions' dev set)
  --bert NAME        a Hugging Face name or folder (the target language's BERT)
  --layers 'L ...'   the CCNNs' layers of BERT ('-1 -2 -3 -4 mean')
  --out FOLDER       where everything goes (runs/unqe_ccnn/LANGS-SIZE)
  --split NAME       the QE split to score at the end (dev)
END
  exit "$1"
}

# unqe WIDTH OPTION...
unqe() {
  train "$out/predictor-$1" "$out/data-bin" --task qe_predictor --arch "attention_gru_$1" --l2r-only \
    --label-smoothing 0.1 --adam-betas '(0.9,0.98)' "${predictor[@]}" ${PREDICTOR_OPTIONS:-}
  train_qe "$out/unqe-$1" "$qe" "$langs" --arch qe_unqe --predictor "$out/predictor-$1/checkpoint_last.pt" \
    $precision --lr 3e-3 --predictor-lr 1e-3 $(schedule 5 "$lines" 64) "${@:2}"
}

# ccnn LAYER OPTION...: not on the trained UNQE, whose vectors hold the training lines' answers.
ccnn() {
  train_qe "$out/ccnn-${1#-}" "$qe" "$langs" --arch qe_ccnn --predictor "$out/predictor-700/checkpoint_last.pt" \
    ${bert:+--mt-encoder "$bert"} --bert-layer "$1" --feature-cache "$out/features.db" \
    --optimizer rmsprop --lr 5e-4 $(schedule 8 "$lines" 108) "${@:2}"
}

main() {
  local size=${1:-} langs=en-zh qe='' valid='' bert='' layers='-1 -2 -3 -4 mean' out='' split=dev parallel=()
  case $size in small | paper) shift ;; -h | --help) usage 0 ;; *) usage 2 >&2 ;; esac
  read_options "$@"
  set -- "${more[@]}"
  out=${out:-runs/unqe_ccnn/$langs-$size}
  default_qe

  local subwords predictor precision
  if [[ $size == small ]]; then
    subwords=(--src-merges 5000 --mt-merges 3000 --min-count 3 --max-words 50) precision=
    predictor=(
      --embed-dim 128 --hidden-dim 256 --dropout 0.1 --max-tokens 8000 --lr 8e-3 --lr-scheduler polynomial_decay
      --warmup-updates 100 --total-num-update 1200 --max-update 1200
    )
  else
    subwords=(--src-merges 32000 --mt-merges 32000 --max-words 80) precision=--amp
    predictor=(
      --fp16 --max-tokens 8000 --lr 1e-3 --lr-scheduler inverse_sqrt --warmup-init-lr 1e-7 --warmup-updates 2000
      --max-update 100000 --patience 10 --save-interval-updates 2000
    )
  fi
  prepare_predictor "${subwords[@]}"

  local lines layer unqes=("$out"/unqe-{500,700}/checkpoint_best.pt) ccnns=() weights=()
  lines=$(count_lines "$qe/train.src")
  start unqe 500 "$@"
  start unqe 700 "$@"
  finish
  for layer in $layers; do
    start ccnn "$layer" "$@"
    ccnns+=("$out/ccnn-${layer#-}/checkpoint_best.pt") weights+=(2)
  done
  finish

  # The paper's ensemble is the mean of the two systems' means.
  start score_split "$langs" "$qe/$split" "$out/$split.unqe.jsonl" --model "${unqes[@]}"
  start score_split "$langs" "$qe/$split" "$out/$split.ccnn.jsonl" --model "${ccnns[@]}"
  start score_split "$langs" "$qe/$split" "$out/$split.both.jsonl" --model "${unqes[@]}" "${ccnns[@]}" \
    --weights ${#ccnns[@]} ${#ccnns[@]} "${weights[@]}"
  finish
  fairseq-qe evaluate --pred "$out/$split".{unqe,ccnn,both}.jsonl --gold "$qe/$split"
}

main "$@"
