#!/usr/bin/env bash
# Tibetan-Chinese translation with and without ALBERT, from raw text to BLEU. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh small|paper|paper-big [OPTION...] [-- more options for the translation models' fairseq-train]
  --data FOLDER      raw train.bo, train.zh, dev.* and test.* (runs/data/bo-zh)
  --documents FILE   raw Tibetan in reading order, with a blank line after each document (DATA/documents.bo)
  --albert NAME      start from this ALBERT, in place of pre-training one
  --pairs N          train on a sample of this size (small: 30000; otherwise all)
  --chinese NAME     the Chinese segmenter (pkuseg)
  --arms 'NAME ...'  the models to train and compare ('baseline embeddings states')
  --rerank N         also train a reranker for the last arm, on its translations of N pairs outside the sample (0)
  --out FOLDER       where everything goes (runs/tibetan_chinese/SIZE)
  --split NAME       the split to translate at the end: dev or test (dev)
END
  exit "$1"
}

# Every twentieth document is held out, unless it is so long that it would be most of the set.
cut_documents() {
  [[ ! -d $out/documents ]] || return 0
  mkdir -p "$out/documents.part"
  fairseq-qe segment --lang bo --normalise "$(existing "$documents")" | (
    cd "$out/documents.part"
    awk -v RS= -v ORS='\n\n' '{ print > (NR % 20 == 0 && NF < 20000 ? "valid.bo" : "train.bo") }'
    [[ -e valid.bo ]] || die "$documents: needs 20 documents or more, with a blank line after each"
  )
  mv "$out/documents.part" "$out/documents"
}

# train_arm NAME OPTION...
train_arm() {
  local transfer=()
  if [[ $1 != baseline && -z $albert ]]; then
    cut_documents
    train "$out/albert" "$out/documents" --task albert_pretraining --lang bo --vocabulary "$out/data-bin" \
      --adam-betas '(0.9,0.98)' --adam-eps 1e-6 --weight-decay 0.01 --required-batch-size-multiple 1 \
      --save-interval-updates 2000 "${pretraining[@]}" ${PRETRAINING_OPTIONS:-}
  fi
  [[ $1 == baseline ]] || transfer=(--albert "${albert:-$out/albert/checkpoint_last.pt}")
  [[ $1 != states ]] || transfer+=(--albert-states)
  train "$out/$1" "$out/data-bin" --criterion qe_translation_loss --label-smoothing 0.1 --optimizer qe_adam \
    --adam-betas '(0.9,0.98)' --required-batch-size-multiple 1 "${translation[@]}" "${transfer[@]}" "${@:2}"
}

# translate ARM SOURCE PREFIX: writes PREFIX.zh, and the whole beam to PREFIX.log.
translate() {
  [[ -e $3.zh ]] || fairseq-qe translate --model "$out/$1/checkpoint_$final.pt" --data "$out/data-bin" --beam 5 \
    --src "$2" --out "$3.zh" --log "$3.log"
}

# rerank_arm NAME: a predictor-estimator learns from the arm's own beams. A fifth of the pairs tune the mix.
rerank_arm() {
  local qe=$out/$1/qe set words=(--mt-segmenter "$chinese")
  [[ -d $out/unseen ]] || fairseq-qe clean -l bo-zh --simplified --train "$data/train" \
    --test "$out"/clean/{train,valid,test} --train-size $((rerank - rerank / 5)) --valid-size $((rerank / 5)) \
    --out "$out/unseen"
  mkdir -p "$qe"
  for set in train valid; do
    translate "$1" "$out/unseen/$set.bo" "$qe/$set-beams"
    [[ -e $qe/$set.tags ]] || fairseq-qe nbest -l bo-zh --error chrf --copies 0 --log "$qe/$set-beams.log" \
      --ref "$out/unseen/$set.zh" "${words[@]}" --out "$qe/$set"
  done
  train "$out/predictor" "$out/data-bin" --task qe_predictor --label-smoothing 0.1 --adam-betas '(0.9,0.98)' \
    "${predictor[@]}" ${PREDICTOR_OPTIONS:-}
  train_qe "$qe/estimator" "$qe" bo-zh --arch qe_predictor_estimator --predictor "$out/predictor/checkpoint_best.pt" \
    "${words[@]}" --group-by-source --rank-weight 0.2 --best-checkpoint-metric group_pearson --lr 1e-3 \
    $(schedule 2 "$(count_lines "$out/unseen/train.bo")" 8) ${ESTIMATOR_OPTIONS:-}
  fairseq-qe tune --model "$qe/estimator/checkpoint_best.pt" "${words[@]}" --log "$qe/valid-beams.log" \
    --ref "$out/unseen/valid.zh" --out "$qe/mix.json"
  fairseq-qe rerank --model "$qe/mix.json" "${words[@]}" --log "$out/$1/$split.log" --out "$out/$1/$split.reranked.zh"
}

main() {
  local size=${1:-} data='' documents='' pairs='' chinese=pkuseg arms='baseline embeddings states' rerank=0
  local albert='' out='' split=dev final=best subwords pretraining translation predictor
  case $size in
    small)
      # BLEU goes on rising as the rate is halved, after the loss has levelled off.
      final=last pairs=30000 subwords=(--src-merges 4000 --mt-merges 1000 --min-count 3)
      pretraining=(--arch albert_small --max-length 64 --cpu-bf16 --lr 2e-3 $(schedule 16000 36 36))
      translation=(
        --arch transformer_albert_small --cpu-bf16 --max-tokens 2000 --lr 3e-3 --lr-scheduler reduce_lr_on_plateau
        --warmup-updates 400 --warmup-init-lr 3e-4 --lr-shrink 0.5 --lr-threshold 0.002 --stop-min-lr 2e-4
      )
      predictor=(
        --arch transformer_dlcl_small --share-encoder --cpu-bf16 --dropout 0.05 --max-tokens 2000 --lr 4e-3
        --lr-scheduler polynomial_decay --warmup-updates 300 --total-num-update 3000 --max-update 3000
      )
      ;;
    paper | paper-big)
      subwords=(--src-merges 32000 --mt-merges 32000)
      pretraining=(--arch albert_base --fp16 --update-freq 8 --lr 3e-4 $(schedule 125000 32 32))
      local noam=(--fp16 --max-tokens 4096 --update-freq 8 --lr-scheduler inverse_sqrt --warmup-updates 4000 --patience 10)
      translation=(--arch transformer_albert_base --lr 1.4e-3 "${noam[@]}")
      [[ $size == paper ]] || translation=(--arch transformer_albert_big --lr 9.9e-4 "${noam[@]}")
      predictor=(--arch transformer_dlcl --lr 2e-3 "${noam[@]}")
      ;;
    -h | --help) usage 0 ;;
    *) usage 2 >&2 ;;
  esac
  read_options "${@:2}"
  [[ $split =~ ^(dev|test)$ && $rerank =~ ^(0|[1-9][0-9]+)$ && "$arms " =~ ^((baseline|embeddings|states)\ +)+$ ]] ||
    usage 2 >&2
  [[ $rerank == 0 || -n $pairs ]] || die "--rerank needs pairs that the translation model has not seen: give --pairs"
  if [[ -z $data ]]; then
    data=runs/data/bo-zh
    [[ -d $data ]] || "$root/preprocess/fetch-bo-zh.sh" $data
  fi
  out=${out:-runs/tibetan_chinese/$size} documents=${documents:-$data/documents.bo}
  [[ $arms == baseline || -n $albert || -d $out/documents || -e $(existing "$documents") ]] ||
    die "$documents: no such file; name ALBERT's text with --documents"

  [[ -d $out/clean ]] || fairseq-qe clean -l bo-zh --simplified --train "$data/train" --valid "$data/dev" \
    --test "$data/test" ${pairs:+--train-size "$pairs"} --out "$out/clean"
  [[ -d $out/data-bin ]] || fairseq-qe prepare -l bo-zh --train "$out/clean/train" --valid "$out/clean/valid" \
    --test "$out/clean/test" --mt-segmenter "$chinese" "${subwords[@]}" --out "$out/data-bin"
  local arm outputs=() judged=$out/clean/${split/dev/valid}
  for arm in $arms; do
    train_arm "$arm" "${more[@]}"
    translate "$arm" "$judged.bo" "$out/$arm/$split"
    outputs+=("$out/$arm/$split.zh")
  done
  if ((rerank)); then
    rerank_arm "$arm"
    outputs+=("$out/$arm/$split.reranked.zh")
  fi
  fairseq-qe compare -l bo-zh --mt "${outputs[@]}" --ref "$judged.zh"
}

main "$@"
