#!/usr/bin/env bash
# The predictor-estimator, from raw parallel text and QE data to metrics. Run it again to resume.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|small|paper [OPTION...] [-- more options for the estimator's fairseq-train]
  --langs SRC-TGT    language pair (en-zh; toy: en-de)
  --qe FOLDER        QE data in WMT's layout: train.* and dev.* (runs/data/wmt20-qe/LANGS)
  --parallel PREFIX  raw parallel text, PREFIX.SRC and PREFIX.TGT; may be repeated (the en-zh corpora)
  --valid PREFIX     raw parallel text to validate the predictors on (the en-zh captions' dev set)
  --out FOLDER       where everything goes (runs/predictor_estimator/LANGS-SIZE)
  --name NAME        this estimator's folder, to train several on one predictor (estimator)
  --split NAME       the QE split to score at the end (dev)
END
}

small_settings() {
  subwords=(--src-merges 5000 --mt-merges 3000 --min-count 3 --max-words 50)
  predictor=(
    --arch transformer_dlcl_small --share-encoder --cpu-bf16 --dropout 0.05 --max-tokens 2000
    --lr 4e-3 --adam-betas '(0.9,0.98)' --lr-scheduler polynomial_decay --warmup-updates 300
    --total-num-update 4500 --max-update 4500 --save-interval-updates 500
  )
  local updates=1100 # Five epochs of 7,000 lines.
  estimator=(
    --cpu-bf16 --batch-size 32 --lr 1.5e-3 --predictor-lr 2.5e-4 --predictor-dropout 0.25 --mt-weight 2
    --lr-scheduler polynomial_decay --warmup-updates 50 --total-num-update "$updates" --max-update "$updates"
  )
}

paper_settings() {
  subwords=(--src-merges 32000 --mt-merges 32000)
  predictor=(
    --arch transformer_dlcl --fp16 --max-tokens 4096 --update-freq 8
    --lr 2e-3 --adam-betas '(0.9,0.997)' --adam-eps 1e-6 --lr-scheduler inverse_sqrt
    --warmup-init-lr 1e-7 --warmup-updates 8000 --max-update 50000 --patience 10
    --save-interval-updates 1000
  )
  estimator=(
    --fp16 --sentence-pooling ends --estimator-dim 512 --batch-size 32
    --lr 5e-4 --lr-scheduler inverse_sqrt --warmup-init-lr 1e-7 --warmup-updates 200
    --max-epoch 20 --patience 5
  )
}

read_options() {
  size=${1-} langs=en-zh qe='' parallel=() valid='' out='' name=estimator split=dev
  case $size in
    toy)
      small_settings
      langs=en-de predictor+=("${tiny_transformer[@]}")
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
      --out) out=${2-} ;;
      --name) name=${2-} ;;
      --split) split=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  out=${out:-runs/predictor_estimator/$langs-$size}
}

main() {
  default_qe
  check_qe "$qe"
  prepare_predictor "${subwords[@]}"
  # shellcheck disable=SC2086
  train "$out/predictor" "$out/data-bin" --task qe_predictor --label-smoothing 0.1 \
    "${predictor[@]}" ${PREDICTOR_OPTIONS:-}
  train_qe "$out/$name" "$qe" "$langs" --arch qe_predictor_estimator \
    --predictor "$out/predictor/checkpoint_last.pt" "${estimator[@]}" "${training_options[@]}"
  score_and_evaluate "$out/$name/checkpoint_best.pt" "$langs" "$qe/$split" "$out/$name/$split.jsonl"
}

read_options "$@"
main
