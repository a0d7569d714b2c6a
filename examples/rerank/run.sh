#!/usr/bin/env bash
# A translation model and its reranker, from raw parallel text to BLEU. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|small|base [OPTION...] [-- more options for the reranker's fairseq-train]
  --langs SRC-TGT     language pair (en-zh; toy: en-de)
  --data FOLDER       raw train.SRC, train.TGT, dev.* and test.* (runs/data/en-zh/captions)
  --held-out N        training pairs kept from the translation model; a fifth tunes the mix (5000)
  --penalties 'P ...' length penalties to try on dev ('0.6 1 1.4 1.8 2.2 3')
  --beam N            the hypotheses of each source (10); give each width its own --name
  --error NAME        what labels the reranker's data: chrf or ter (chrf)
  --out FOLDER        where everything goes (runs/rerank/LANGS)
  --encoder NAME      the reranker's, as a Hugging Face name or folder (each size has its own)
  --name NAME         this reranker's folder, to train several on the same n-best lists (SIZE)
  --split NAME        the split to rerank at the end: dev or test (dev)
END
}

read_options() {
  size=${1-} langs=en-zh data='' held_out=5000 penalties='0.6 1 1.4 1.8 2.2 3' beam=10 error=chrf out='' name='' split=dev
  gru=(--arch attention_gru --embed-dim 128 --hidden-dim 192 --readout-dim 128)
  case $size in
    toy) encoder='' rate=2e-4 langs=en-de held_out=50 penalties=1 beam=4 gru+=("${tiny_gru[@]}" --batch-size 128) ;;
    small) encoder=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 rate=2e-4 ;;
    base) encoder=FacebookAI/xlm-roberta-base rate=1e-4 ;;
    -h | --help) show_help ;;
    *) bad_usage ;;
  esac
  shift
  while (($#)); do
    case $1 in
      --langs) langs=${2-} ;;
      --data) data=${2-} ;;
      --held-out) held_out=${2-} ;;
      --penalties) penalties=${2-} ;;
      --beam) beam=${2-} ;;
      --error) error=${2-} ;;
      --out) out=${2-} ;;
      --encoder) encoder=${2-} ;;
      --name) name=${2-} ;;
      --split) split=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  if ! is_positive "$held_out" || ((held_out < 10)); then
    bad_usage
  fi
  is_positive "$beam" || bad_usage
  [[ $error == chrf || $error == ter ]] || bad_usage
  [[ $split == dev || $split == test ]] || bad_usage
  if [[ $size == toy ]]; then
    out=${out:-runs/rerank/toy}
  fi
  out=${out:-runs/rerank/$langs}
  src=${langs%-*}
  tgt=${langs##*-}
  translation_model=$out/translation/checkpoint_best.pt
  logs=$out/beam$beam
  reranker=$out/${name:-$size}
}

# Divides the clean training pairs into $out/text/train, rank and tune.
# The held-out pairs are spread evenly over the corpus, and every fifth of them is for tuning.
hold_out() {
  local lang total
  total=$(count_lines "$out/clean/train.$src")
  ((held_out < total)) || die "--held-out $held_out: the training set has only $total pairs"
  mkdir -p "$out/text"
  for lang in "$src" "$tgt"; do
    (
      cd "$out/text"
      awk -v held_out="$held_out" -v total="$total" -v lang="$lang" '{
        set = "train"
        if (int(NR * held_out / total) > taken) {
          taken++
          set = taken % 5 == 0 ? "tune" : "rank"
        }
        print > (set "." lang)
      }'
    ) <"$out/clean/train.$lang"
  done
}

prepare_data() {
  if [[ -d $out/data-bin ]]; then
    return
  fi
  if [[ ! -d $out/clean ]]; then
    fairseq-qe clean -l "$langs" --train "$data/train" --valid "$data/dev" --test "$data/test" --out "$out/clean"
  fi
  hold_out
  fairseq-qe prepare -l "$langs" --train "$out/text/train" --valid "$out/clean/valid" --test "$out/clean/test" \
    --split rank "$out/text/rank" --split tune "$out/text/tune" --subwords sentencepiece \
    --src-segmenter whitespace --mt-segmenter whitespace --src-merges 3000 --mt-merges 1000 --out "$out/data-bin"
}

# train_gru FOLDER OPTION...: on so few pairs, a recurrent model does better than a Transformer.
train_gru() {
  local folder=$1
  shift
  train "$folder" "$out/data-bin" "${gru[@]}" --dropout 0.25 --label-smoothing 0.1 --optimizer qe_adam \
    --adam-betas '(0.9,0.98)' --weight-decay 0.05 --max-tokens 2000 --lr 3e-3 --lr-scheduler reduce_lr_on_plateau \
    --warmup-init-lr 1e-4 --warmup-updates 200 --lr-shrink 0.5 --lr-patience 0 --stop-min-lr 5e-5 --max-epoch 100 \
    "$@" ${TRANSLATION_OPTIONS:-}
}

train_translation_models() {
  train_gru "$out/translation" --task translation --criterion label_smoothed_cross_entropy --keep-last-epochs 10
  train_gru "$out/predictor" --task qe_predictor
  train_gru "$out/reverse" --task qe_predictor --l2r-only --source-lang "$tgt" --target-lang "$src"
}

# decode LOG CHECKPOINT SET OPTION...: writes the output of fairseq-generate to LOG, unless that exists.
decode() {
  local log=$1 checkpoint=$2 subset=${3/dev/valid}
  shift 3
  if [[ -e $log ]]; then
    return
  fi
  fairseq-generate "$out/data-bin" --user-dir "$root/fairseq_qe" --path "$checkpoint" --gen-subset "$subset" \
    --beam "$beam" --max-len-a 2 --max-len-b 10 --max-tokens 4000 --num-workers 0 --post-process sentencepiece \
    "$@" >"$log.part"
  mv "$log.part" "$log"
}

# bleu LOG SET: prints the BLEU of the log's translations, once they are back in the order of the input.
bleu() {
  local log=$1 set=$2
  grep -a '^D-' "$log" | sort -t - -k 2,2n | cut -f 3- |
    sacrebleu "$(existing "$data/$set.$tgt")" -l "$langs" --force -b -w 2
}

# Sets $penalty to the length penalty with the best BLEU on dev, so that the baseline is a fair one.
choose_penalty() {
  local tried
  for tried in $penalties; do
    decode "$logs/dev.lenpen-$tried" "$translation_model" dev --lenpen "$tried"
  done
  for tried in $penalties; do
    echo "$(bleu "$logs/dev.lenpen-$tried" dev) $tried"
  done | LC_ALL=C sort -srn -k 1,1 >"$logs/penalties"
  read -r _ penalty <"$logs/penalties"
}

# Translates the split with each epoch's checkpoint. Sets $checkpoint_logs to their logs, the last epoch first.
decode_with_each_checkpoint() {
  local epochs epoch log
  epochs=$(cd "$out/translation" && printf '%s\n' checkpoint[0-9]*.pt | tr -dc '0-9\n' | sort -rn)
  checkpoint_logs=()
  for epoch in $epochs; do
    log=$logs/$split.checkpoint$epoch
    decode "$log" "$out/translation/checkpoint$epoch.pt" "$split" --lenpen "$penalty"
    checkpoint_logs+=("$log")
  done
}

train_and_tune_reranker() {
  local qe=$logs/qe-$error sources
  local rank_set=(--log "$logs/rank.nbest" --src "$out/text/rank.$src" --ref "$out/text/rank.$tgt")
  local tune_set=(--log "$logs/tune.nbest" --src "$out/text/tune.$src" --ref "$out/text/tune.$tgt")
  mkdir -p "$qe"
  [[ -e $qe/train.tags ]] || fairseq-qe nbest -l "$langs" --error "$error" "${rank_set[@]}" --out "$qe/train"
  [[ -e $qe/dev.tags ]] || fairseq-qe nbest -l "$langs" --error "$error" "${tune_set[@]}" --copies 0 --out "$qe/dev"

  sources=$(count_lines "$out/text/rank.$src")
  train_qe "$reranker" "$qe" "$langs" --arch qe_cross_encoder --group-by-source --rank-weight 0.2 --hter-weight 4 \
    --cpu-bf16 --weight-decay 0.01 --best-checkpoint-metric group_pearson --validate-interval 2 --save-interval 2 \
    --encoder "$encoder" --lr $rate $(schedule_epochs 4 "$sources" 16) "${training_options[@]}"

  fairseq-qe tune --model "$reranker/checkpoint_best.pt" "${tune_set[@]}" --out "$reranker/mix.json" \
    --predictor "$out/predictor/checkpoint_best.pt" --reverse-predictor "$out/reverse/checkpoint_best.pt"
  fairseq-qe tune --model "$reranker/checkpoint_best.pt" "${tune_set[@]}" --features model_score length \
    --out "$reranker/length.json"
}

# rerank_split NAME MODEL LOG...: reranks the logs, and keeps BLEU and chrF in $reranker/SPLIT.NAME.report.
rerank_split() {
  local prefix=$reranker/$split.$1 model=$2
  shift 2
  if ! fairseq-qe rerank --model "$model" --log "$@" --src "$(existing "$data/$split.$src")" \
    --ref "$(existing "$data/$split.$tgt")" --out "$prefix.$tgt" --qe-out "$prefix.jsonl" 2>"$prefix.report"; then
    cat "$prefix.report" >&2
    exit 1
  fi
}

main() {
  if [[ $size == toy ]]; then
    make_toy_inputs
    data=${data:-$toy/parallel} encoder=${encoder:-$toy/xlm-roberta}
  elif [[ -z $data ]]; then
    [[ $langs == en-zh || $langs == zh-en ]] || die "give parallel text for $langs with --data"
    fetch_en_zh
    data=runs/data/en-zh/captions
  fi
  fetch_unless_replaced "$encoder"
  prepare_data
  train_translation_models

  local set
  mkdir -p "$logs"
  choose_penalty
  for set in rank tune "$split"; do
    decode "$logs/$set.nbest" "$translation_model" "$set" --lenpen "$penalty" --nbest "$beam"
  done
  decode_with_each_checkpoint
  train_and_tune_reranker

  rerank_split length-only "$reranker/length.json" "$logs/$split.nbest"
  rerank_split checkpoints "$reranker/checkpoint_best.pt" "${checkpoint_logs[@]}"
  rerank_split qe-only "$reranker/checkpoint_best.pt" "$logs/$split.nbest"
  rerank_split mix "$reranker/mix.json" "$logs/$split.nbest"
  rm -f "$reranker/$split.hook"
  decode "$reranker/$split.hook" "$translation_model" "$split" --lenpen "$penalty" --task translation_qe_rerank \
    --qe-model "$reranker/mix.json" --qe-source "$(existing "$data/$split.$src")"

  tail -n 3 "$reranker/$split".{length-only,checkpoints,qe-only,mix}.report
  echo "BLEU of fairseq-generate with the mix: $(bleu "$reranker/$split.hook" "$split")"
}

read_options "$@"
main
