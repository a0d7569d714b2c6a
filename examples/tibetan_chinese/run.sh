#!/usr/bin/env bash
# Tibetan-Chinese translation with and without ALBERT, from raw text to BLEU. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|small|medium|paper|paper-big [OPTION...] [-- more options for the translation models' fairseq-train]
  --data FOLDER      raw train.bo, train.zh, dev.* and test.* (runs/data/bo-zh)
  --documents FILE   raw Tibetan in reading order, with a blank line after each document (DATA/documents.bo)
  --albert NAME      start from this ALBERT, in place of pre-training one
  --pairs N          train on a sample of this size (small: 30000; otherwise all)
  --chinese NAME     the Chinese segmenter (pkuseg; toy: jieba)
  --arms 'NAME ...'  the models to train and compare ('baseline embeddings states')
  --rerank N         also train a reranker for the last arm, on its translations of N pairs outside the sample (0)
  --out FOLDER       where everything goes (runs/tibetan_chinese/SIZE)
  --split NAME       the split to translate at the end: dev or test (dev)
END
}

small_settings() {
  pairs=30000
  # BLEU goes on rising as the rate is halved, after the loss has levelled off.
  final_checkpoint=checkpoint_last.pt
  subwords=(--src-merges 4000 --mt-merges 1000 --min-count 3)
  pretraining=(--arch albert_small --max-length 64 --cpu-bf16 --lr 2e-3 $(schedule_updates 16000 36))
  translation=(
    --arch transformer_albert_small --cpu-bf16 --max-tokens 2000 --lr 3e-3 --lr-scheduler reduce_lr_on_plateau
    --warmup-updates 400 --warmup-init-lr 3e-4 --lr-shrink 0.5 --lr-threshold 0.002 --stop-min-lr 2e-4
  )
  predictor=(
    --arch transformer_dlcl_small --share-encoder --cpu-bf16 --dropout 0.05 --max-tokens 2000 --lr 4e-3
    --lr-scheduler polynomial_decay --warmup-updates 300 --total-num-update 3000 --max-update 3000
  )
}

toy_settings() {
  small_settings
  pairs=100 chinese=jieba
  pretraining+=(--encoder-layers 1 --encoder-dim 32 --embedding-dim 16)
  translation+=("${tiny_transformer[@]}")
  predictor+=("${tiny_transformer[@]}")
}

# The paper's base models, with vocabularies, dropout and a length of training that suit 150,000 pairs.
medium_settings() {
  pairs=''
  final_checkpoint=checkpoint_last.pt
  subwords=(--src-merges 8000 --mt-merges 2000 --min-count 3)
  pretraining=(--arch albert_base --max-length 128 --fp16 --num-workers 2 --lr 5e-4 $(schedule_updates 2500 192))
  pretraining+=(--save-interval-updates 500)
  local shared=(--fp16 --max-tokens 16000 --num-workers 1 --save-interval 5 --validate-interval 5)
  translation=(
    --arch transformer_albert_base --dropout 0.25 --lr 1.5e-3 "${shared[@]}" $(schedule_updates 4000 2000)
  )
  predictor=(--arch transformer_dlcl --lr 2e-3 "${shared[@]}" $(schedule_updates 4000 2000))
}

# paper_settings OPTION...: the options are the translation model's architecture and rate.
paper_settings() {
  local shared=(--fp16 --max-tokens 4096 --update-freq 8 --lr-scheduler inverse_sqrt --warmup-updates 4000 --patience 10)
  pairs=''
  final_checkpoint=checkpoint_best.pt
  subwords=(--src-merges 32000 --mt-merges 32000)
  pretraining=(--arch albert_base --fp16 --update-freq 8 --lr 3e-4 $(schedule_updates 125000 32))
  translation=("$@" "${shared[@]}")
  predictor=(--arch transformer_dlcl --lr 2e-3 "${shared[@]}")
}

read_options() {
  size=${1-} data='' documents='' albert='' chinese=pkuseg arms='baseline embeddings states' rerank=0 out='' split=dev
  case $size in
    toy) toy_settings ;;
    small) small_settings ;;
    medium) medium_settings ;;
    paper) paper_settings --arch transformer_albert_base --lr 1.4e-3 ;;
    paper-big) paper_settings --arch transformer_albert_big --lr 9.9e-4 ;;
    -h | --help) show_help ;;
    *) bad_usage ;;
  esac
  shift
  while (($#)); do
    case $1 in
      --data) data=${2-} ;;
      --documents) documents=${2-} ;;
      --albert) albert=${2-} ;;
      --pairs) pairs=${2-} ;;
      --chinese) chinese=${2-} ;;
      --arms) arms=${2-} ;;
      --rerank) rerank=${2-} ;;
      --out) out=${2-} ;;
      --split) split=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  [[ $split == dev || $split == test ]] || bad_usage
  [[ $arms == *[a-z]* ]] || bad_usage
  local arm
  for arm in $arms; do
    [[ $arm =~ ^(baseline|embeddings|states)$ ]] || bad_usage
  done
  if [[ $rerank != 0 ]]; then
    if ! is_positive "$rerank" || ((rerank < 10)); then
      bad_usage
    fi
    [[ -n $pairs ]] || die "--rerank needs pairs that the translation model has not seen: give --pairs"
  fi
  out=${out:-runs/tibetan_chinese/$size}
}

# Cuts the documents into words, in $out/documents.
# Every twentieth is held out, unless it is so long that it would be most of the validation set.
segment_documents() {
  if [[ -d $out/documents ]]; then
    return
  fi
  mkdir -p "$out/documents.part"
  fairseq-qe segment --lang bo --normalise "$(existing "$documents")" | (
    cd "$out/documents.part"
    awk -v RS= -v ORS='\n\n' '{ print > (NR % 20 == 0 && NF < 20000 ? "valid.bo" : "train.bo") }'
    [[ -e valid.bo ]] || die "$documents: needs 20 documents or more, with a blank line after each"
  )
  mv "$out/documents.part" "$out/documents"
}

# Pre-trains ALBERT and sets $albert to it, unless $albert is set already.
pretrain_albert() {
  if [[ -n $albert ]]; then
    return
  fi
  train "$out/albert" "$out/documents" --task albert_pretraining --lang bo --vocabulary "$out/data-bin" \
    --adam-betas '(0.9,0.98)' --adam-eps 1e-6 --weight-decay 0.01 --required-batch-size-multiple 1 \
    --save-interval-updates 2000 "${pretraining[@]}" ${PRETRAINING_OPTIONS:-}
  albert=$out/albert/checkpoint_last.pt
}

# train_arm ARM
train_arm() {
  local arm=$1 transfer=()
  if [[ $arm != baseline ]]; then
    pretrain_albert
    transfer=(--albert "$albert")
  fi
  if [[ $arm == states ]]; then
    transfer+=(--albert-states)
  fi
  train "$out/$arm" "$out/data-bin" --criterion qe_translation_loss --label-smoothing 0.1 --optimizer qe_adam \
    --adam-betas '(0.9,0.98)' --required-batch-size-multiple 1 "${translation[@]}" "${transfer[@]}" \
    "${training_options[@]}"
}

# translate ARM SOURCE PREFIX: writes PREFIX.zh, and the whole beam to PREFIX.log.
translate() {
  local arm=$1 source=$2 prefix=$3
  if [[ ! -e $prefix.zh ]]; then
    fairseq-qe translate --model "$out/$arm/$final_checkpoint" --data "$out/data-bin" --beam 5 \
      --src "$source" --out "$prefix.zh" --log "$prefix.log"
  fi
}

# rerank_arm ARM: a predictor-estimator learns from the arm's own beams. A fifth of the pairs tune the mix.
rerank_arm() {
  local arm=$1 set sources
  local qe=$out/$arm/qe tuning_pairs=$((rerank / 5))
  if [[ ! -d $out/unseen ]]; then
    # Naming the translation model's text as a test set keeps it out of the new sets.
    fairseq-qe clean -l bo-zh --simplified --train "$data/train" --test "$out"/clean/{train,valid,test} \
      --train-size $((rerank - tuning_pairs)) --valid-size $tuning_pairs --out "$out/unseen"
  fi
  mkdir -p "$qe"
  for set in train valid; do
    translate "$arm" "$out/unseen/$set.bo" "$qe/$set-beams"
    if [[ ! -e $qe/$set.tags ]]; then
      fairseq-qe nbest -l bo-zh --error chrf --copies 0 --log "$qe/$set-beams.log" --ref "$out/unseen/$set.zh" \
        --mt-segmenter "$chinese" --out "$qe/$set"
    fi
  done

  train "$out/predictor" "$out/data-bin" --task qe_predictor --label-smoothing 0.1 --adam-betas '(0.9,0.98)' \
    "${predictor[@]}" ${PREDICTOR_OPTIONS:-}
  sources=$(count_lines "$out/unseen/train.bo")
  train_qe "$qe/estimator" "$qe" bo-zh --arch qe_predictor_estimator --predictor "$out/predictor/checkpoint_best.pt" \
    --mt-segmenter "$chinese" --group-by-source --rank-weight 0.2 --best-checkpoint-metric group_pearson --lr 1e-3 \
    $(schedule_epochs 2 "$sources" 8) ${ESTIMATOR_OPTIONS:-}

  fairseq-qe tune --model "$qe/estimator/checkpoint_best.pt" --mt-segmenter "$chinese" --log "$qe/valid-beams.log" \
    --ref "$out/unseen/valid.zh" --out "$qe/mix.json"
  fairseq-qe rerank --model "$qe/mix.json" --mt-segmenter "$chinese" --log "$out/$arm/$split.log" \
    --out "$out/$arm/$split.reranked.zh"
}

main() {
  if [[ -z $data && $size == toy ]]; then
    make_toy_inputs
    data=$toy/bo-zh
  elif [[ -z $data ]]; then
    data=runs/data/bo-zh
    [[ -d $data ]] || "$root/preprocess/fetch-bo-zh.sh" $data
  fi
  documents=${documents:-$data/documents.bo}
  if [[ $arms != baseline && -z $albert && ! -d $out/documents ]]; then
    [[ -e $(existing "$documents") ]] || die "$documents: no such file; name ALBERT's text with --documents"
    segment_documents # Too few documents show now, and not after the baseline has trained.
  fi
  fetch_encoders ${albert:+"$albert"}

  if [[ ! -d $out/clean ]]; then
    fairseq-qe clean -l bo-zh --simplified --train "$data/train" --valid "$data/dev" --test "$data/test" \
      ${pairs:+--train-size "$pairs"} --out "$out/clean"
  fi
  if [[ ! -d $out/data-bin ]]; then
    fairseq-qe prepare -l bo-zh --train "$out/clean/train" --valid "$out/clean/valid" --test "$out/clean/test" \
      --mt-segmenter "$chinese" "${subwords[@]}" --out "$out/data-bin"
  fi

  local arm outputs=() split_prefix=$out/clean/${split/dev/valid}
  for arm in $arms; do
    train_arm "$arm"
    translate "$arm" "$split_prefix.bo" "$out/$arm/$split"
    outputs+=("$out/$arm/$split.zh")
  done
  if ((rerank > 0)); then
    local last_arm=$arm
    rerank_arm "$last_arm"
    outputs+=("$out/$last_arm/$split.reranked.zh")
  fi
  fairseq-qe compare -l bo-zh --mt "${outputs[@]}" --ref "$split_prefix.zh"
}

read_options "$@"
main
