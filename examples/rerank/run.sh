#!/usr/bin/env bash
# A translation model and its reranker, from raw parallel text to BLEU. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh small|base [OPTION...] [-- more options for the reranker's fairseq-train]
  --langs SRC-TGT     language pair (en-zh)
  --data FOLDER       raw train.SRC, train.TGT, dev.* and test.* (runs/data/en-zh/captions)
  --held-out N        training pairs kept from the translation model; a fifth tunes the mix (5000)
  --penalties 'P ...' length penalties to try on dev ('0.6 1 1.4 1.8 2.2 3')
  --error NAME        what labels the reranker's data: chrf or ter (chrf)
  --out FOLDER        where everything goes (runs/rerank/LANGS)
  --name NAME         this reranker's folder, to train several on the same n-best lists (SIZE)
  --split NAME        the split to rerank at the end: dev or test (dev)
END
  exit "$1"
}

# The held-out lines are spread evenly over the training set.
hold_out() {
  local lang total
  total=$(count_lines "$out/clean/train.$src")
  ((held_out < total)) || die "--held-out $held_out: the training set has only $total pairs"
  mkdir -p "$out/text"
  for lang in "$src" "$tgt"; do
    (
      cd "$out/text"
      awk -v held="$held_out" -v total="$total" -v lang="$lang" '{
        n = int(NR * held / total)
        print > ((n == int((NR - 1) * held / total) ? "train" : n % 5 ? "rank" : "tune") "." lang)
      }'
    ) <"$out/clean/train.$lang"
  done
}

# decode LOG CHECKPOINT SUBSET OPTION...
decode() {
  [[ -e $1 ]] && return
  fairseq-generate "$out/data-bin" --user-dir "$root/fairseq_qe" --path "$2" --gen-subset "${3/dev/valid}" \
    --beam 10 --max-len-a 2 --max-len-b 10 --max-tokens 4000 --num-workers 0 --post-process sentencepiece \
    "${@:4}" >"$1.part"
  mv "$1.part" "$1"
}

# translations LOG: its lines in the order of the input.
translations() {
  grep -a '^D-' "$1" | sort -t - -k 2,2n | cut -f 3-
}

bleu() {
  translations "$1" | sacrebleu "$(existing "$data/$2.$tgt")" -l "$langs" --force -b -w 2
}

main() {
  local size=${1:-} langs=en-zh data='' held_out=5000 penalties='0.6 1 1.4 1.8 2.2 3' out='' name='' split=dev model
  local error=chrf
  case $size in
    small) model=(--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --lr 2e-4) ;;
    base) model=(--encoder FacebookAI/xlm-roberta-base --lr 1e-4) ;;
    -h | --help) usage 0 ;;
    *) usage 2 >&2 ;;
  esac
  shift
  read_options "$@"
  set -- "${more[@]}"
  [[ $held_out =~ ^[1-9][0-9]+$ && $split =~ ^(dev|test)$ ]] || usage 2 >&2
  out=${out:-runs/rerank/$langs}
  local src=${langs%-*} tgt=${langs##*-} reranker=$out/${name:-$size} nmt=$out/translation/checkpoint_best.pt
  if [[ -z $data ]]; then
    [[ $langs == en-zh || $langs == zh-en ]] || die "give parallel text for $langs with --data"
    [[ -d runs/data/en-zh ]] || "$root/preprocess/fetch-en-zh.sh" runs/data/en-zh
    data=runs/data/en-zh/captions
  fi

  if [[ ! -d $out/data-bin ]]; then
    [[ -d $out/clean ]] ||
      fairseq-qe clean -l "$langs" --train "$data/train" --valid "$data/dev" --test "$data/test" --out "$out/clean"
    hold_out
    fairseq-qe prepare -l "$langs" --train "$out/text/train" --valid "$out/clean/valid" --test "$out/clean/test" \
      --split rank "$out/text/rank" --split tune "$out/text/tune" --subwords sentencepiece \
      --src-segmenter whitespace --mt-segmenter whitespace --src-merges 3000 --mt-merges 1000 --out "$out/data-bin"
  fi
  # On so few pairs, a recurrent model does better than a Transformer.
  train "$out/translation" "$out/data-bin" --task translation --arch attention_gru --embed-dim 128 --hidden-dim 192 \
    --readout-dim 128 --dropout 0.25 --criterion label_smoothed_cross_entropy --label-smoothing 0.1 \
    --optimizer qe_adam --adam-betas '(0.9,0.98)' --weight-decay 0.05 --max-tokens 2000 --lr 3e-3 \
    --lr-scheduler reduce_lr_on_plateau --warmup-init-lr 1e-4 --warmup-updates 200 --lr-shrink 0.5 --lr-patience 0 \
    --stop-min-lr 5e-5 --max-epoch 100 --keep-last-epochs 10 ${TRANSLATION_OPTIONS:-}

  # The baseline gets the length penalty that is best on dev.
  local penalty set checkpoint singles=()
  mkdir -p "$out/logs"
  for penalty in $penalties; do
    start decode "$out/logs/dev.lenpen-$penalty" "$nmt" dev --lenpen "$penalty"
  done
  finish
  for penalty in $penalties; do
    echo "$(bleu "$out/logs/dev.lenpen-$penalty" dev) $penalty"
  done | LC_ALL=C sort -srn -k 1,1 >"$out/logs/penalties"
  read -r _ penalty <"$out/logs/penalties"

  for set in rank tune "$split"; do
    start decode "$out/logs/$set.nbest" "$nmt" "$set" --lenpen "$penalty" --nbest 10
  done
  for checkpoint in $(cd "$out/translation" && printf '%s\n' checkpoint[0-9]*.pt | sort -n -k 1.11); do
    singles=("$out/logs/$split.${checkpoint%.pt}" "${singles[@]}")
    start decode "${singles[0]}" "$out/translation/$checkpoint" "$split" --lenpen "$penalty"
  done
  finish

  local tune=(--log "$out/logs/tune.nbest" --src "$out/text/tune.$src" --ref "$out/text/tune.$tgt")
  local qe=$out/qe-$error
  mkdir -p "$qe"
  [[ -e $qe/train.tags ]] || fairseq-qe nbest -l "$langs" --error "$error" --log "$out/logs/rank.nbest" \
    --src "$out/text/rank.$src" --ref "$out/text/rank.$tgt" --out "$qe/train"
  [[ -e $qe/dev.tags ]] || fairseq-qe nbest -l "$langs" --error "$error" "${tune[@]}" --copies 0 --out "$qe/dev"
  train_qe "$reranker" "$qe" "$langs" --arch qe_cross_encoder --group-by-source --rank-weight 0.2 --hter-weight 4 \
    --cpu-bf16 --weight-decay 0.01 --best-checkpoint-metric group_pearson --validate-interval 2 --save-interval 2 \
    "${model[@]}" $(schedule 4 "$(count_lines "$out/text/rank.$src")" 16) "$@"

  local best=$reranker/checkpoint_best.pt source reference
  start fairseq-qe tune --model "$best" "${tune[@]}" --out "$reranker/mix.json"
  start fairseq-qe tune --model "$best" "${tune[@]}" --features model_score length --out "$reranker/length.json"
  finish
  source=$(existing "$data/$split.$src") reference=$(existing "$data/$split.$tgt")
  start report length-only "$reranker/length.json" "$out/logs/$split.nbest"
  start report checkpoints "$best" "${singles[@]}"
  start report qe-only "$best" "$out/logs/$split.nbest"
  start report mix "$reranker/mix.json" "$out/logs/$split.nbest"
  rm -f "$reranker/$split.hook"
  start decode "$reranker/$split.hook" "$nmt" "$split" --lenpen "$penalty" --task translation_qe_rerank \
    --qe-model "$reranker/mix.json" --qe-source "$source"
  finish
  tail -n 3 "$reranker/$split".{length-only,checkpoints,qe-only,mix}.report
  echo "BLEU of fairseq-generate with the mix: $(bleu "$reranker/$split.hook" "$split")"
}

# report NAME MODEL LOG...
report() {
  local prefix=$reranker/$split.$1
  fairseq-qe rerank --model "$2" --log "${@:3}" --src "$source" --ref "$reference" --out "$prefix.$tgt" \
    --qe-out "$prefix.jsonl" 2>"$prefix.report" || { cat "$prefix.report" >&2; return 1; }
}

main "$@"
