#!/usr/bin/env bash
# A judge of meaning, trained in rounds on rated lines and on made ones, as a slim file. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|base|small|fast|tibetan|probe [OPTION...] [-- more options for fairseq-train]
  --design NAME     xlmr-matched, xlmr, labse-matched, labse or minilm (each size has its own)
  --teacher MODEL   the judge that fast learns from (runs/judge/base/xlmr-matched1.safetensors)
  --rounds N        each draws new lines, and goes on from the round before (1)
  --updates N       in a round (base: 5000; small and fast: 2000; tibetan: 700)
  --tokens N        the subwords in an update (16000; small and tibetan: 2400)
  --minutes N       how long a probe trains (5)
  --workers N       processes that share each update, such as one for each CPU core (1)
  --data FOLDER     the corpora, which are fetched if they are missing (runs/data)
  --wordnet FOLDER  has WordNet's data.noun and its other files (/usr/share/wordnet)
  --made OPTIONS    more options for make_contrasts.py, such as '--groups 5000'
  --rated OPTIONS   the same for sample_rated.py, such as '--mlqe 5000'
  --out FOLDER      where everything goes (runs/judge/SIZE)
END
}

read_options() {
  size=${1-} design=xlmr-matched rounds=1 minutes=5 workers=1 data=runs/data wordnet=/usr/share/wordnet out=''
  tokens=16000 thresholds='' teacher=runs/judge/base/xlmr-matched1.safetensors
  made='--groups 84000 --repeats 4 --labels 90000 --harder'
  rated='--google 20000 --bio 7000 --mlqe 50000 --passes 3'
  case $size in
    toy) updates=4 tokens=500 lr=8e-4 tuning='--adapter-rank 2' design=toy ;;
    base) updates=5000 lr=8e-4 tuning='--adapter-rank 32 --freeze-layers 0' ;;
    small)
      updates=2000 tokens=2400 lr=8e-4 tuning='--adapter-rank 32 --cpu-int8'
      made='--groups 12000 --repeats 2 --labels 10000' rated='--google 7000 --bio 2500 --mlqe 16000'
      ;;
    fast) updates=2000 lr=1.5e-3 tuning='--adapter-rank 48 --freeze-layers 0' design=minilm ;;
    tibetan)
      updates=700 tokens=2400 lr=8e-4 tuning='' design=labse-matched
      made='--tibetan --groups 6500' rated='--google 1600 --bio 400 --mlqe 7000'
      thresholds='--threshold mt_errors=0.35 src_errors=0.35'
      ;;
    probe)
      updates=1 lr=8e-4 tuning=''
      made='--groups 2000 --labels 1300' rated='--google 860 --bio 250 --mlqe 1300'
      ;;
    -h | --help) show_help ;;
    *) bad_usage ;;
  esac
  shift
  while (($#)); do
    case $1 in
      --design) design=${2-} ;;
      --rounds) rounds=${2-} ;;
      --updates) updates=${2-} ;;
      --tokens) tokens=${2-} ;;
      --teacher) teacher=${2-} ;;
      --minutes) minutes=${2-} ;;
      --workers) workers=${2-} ;;
      --data) data=${2-} ;;
      --wordnet) wordnet=${2-} ;;
      --made) made+=" ${2-}" ;;
      --rated) rated+=" ${2-}" ;;
      --out) out=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  local number
  for number in "$rounds" "$updates" "$tokens" "$minutes" "$workers"; do
    is_positive "$number" || bad_usage
  done
  out=${out:-runs/judge/$size}
  local minilm=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 labse=sentence-transformers/LaBSE
  local xlmr=FacebookAI/xlm-roberta-base from_mlqe='--encoder-from builtin-mlqe --hint-layer 4'
  case $design in
    xlmr-matched) encoders=("$xlmr" "$minilm") network="$from_mlqe --aligner $minilm --aligner-layers 10" ;;
    xlmr) encoders=("$xlmr") network=$from_mlqe ;;
    labse-matched) encoders=("$labse") network="--encoder $labse --hint-layer 8 --read-apart" ;;
    labse) encoders=("$labse") network="--encoder $labse --hint-layer 4" ;;
    minilm) encoders=("$minilm") network="--encoder $minilm --encoder-layers 7 --hint-layer 5 --read-apart" ;;
    toy) network='--hint-layer 1' ;;
    *) bad_usage ;;
  esac
}

fetch_corpora() {
  local corpus corpora=(ntrex mqm catalogues) pair
  if [[ $size == tibetan ]]; then
    corpora=(ntrex mqm bo-zh)
  fi
  for pair in en-de en-zh et-en ne-en ro-en ru-en si-en; do
    [[ -d $data/wmt21-qe/$pair ]] || "$root/preprocess/fetch-mlqe-pe.sh" wmt21 $pair "$data/wmt21-qe/$pair"
  done
  for corpus in "${corpora[@]}"; do
    [[ -d $data/$corpus ]] || "$root/preprocess/fetch-$corpus.sh" "$data/$corpus"
  done
}

# draw_lines ROUND FOLDER
draw_lines() {
  local round=$1 folder=$2 harder=''
  if [[ -d $folder ]]; then
    return
  fi
  ((round == 1)) || harder=--harder
  rm -rf "$folder.partial"
  OMP_NUM_THREADS=1 python "$root/preprocess/make_contrasts.py" "$data" "$folder.partial" $made $harder \
    --seed "$round" --wordnet "$wordnet" --without "$root/examples/judge/held_out.txt"
  python "$root/preprocess/sample_rated.py" "$data" "$folder.partial" $rated --seed "$round"
  mv "$folder.partial" "$folder"
}

# train_round ROUND: the rate rises and falls within each round, and less high after the first.
train_round() {
  local round=$1 lines=$out/lines$1 folder=$out/$design$1
  local subsets=made,mqm,mlqe toy_encoders=()
  if [[ $size == toy ]]; then
    lines=$toy/pairs subsets=spans,train
    ((round > 1)) || toy_encoders=(--encoder "$toy/bert" --aligner "$toy/electra")
  fi
  draw_lines "$round" "$lines"
  local known=$xlmr_languages taught_languages pairs start=$network rate=$lr schedule teaching=()
  # The catalogues have some languages that the encoder cannot read.
  taught_languages=${known//,/|}
  if [[ $size == tibetan ]]; then
    known+=,bo taught_languages='bo|en|zh'
  fi
  pairs=$(ls "$lines" | grep -Ex "($taught_languages)-($taught_languages)")
  if ((round > 1)); then
    start="--start-from $out/$design$((round - 1))/checkpoint_last.pt" rate=$(awk "BEGIN { print $lr / 2 }")
  fi
  if [[ $size == fast ]]; then
    teaching=(--teacher "$teacher")
  fi
  schedule="$(schedule_updates "$updates" 1000) --max-tokens $((tokens / workers))"
  if [[ $size == probe ]]; then
    schedule='--batch-size 8 --lr-scheduler inverse_sqrt --warmup-updates 40'
    schedule+=" --stop-time-hours $(awk "BEGIN { print $minutes / 60 }")"
  fi
  # The guards would take the made lines for faulty files.
  train "$folder" "$lines" --task quality_estimation --arch qe_judge --langs "${pairs//$'\n'/,}" \
    --train-subset $subsets --group-by-source --no-guards --disable-validation --other-languages "$known" --cpu-bf16 \
    --lr $rate --head-lr $rate --adam-betas '(0.9, 0.98)' --seed "$round" --save-interval-updates 100 \
    $start "${toy_encoders[@]}" $tuning $schedule "${teaching[@]}" "${training_options[@]}"
}

main() {
  local round
  if [[ $size == fast && ! -e $teacher ]]; then
    die "$teacher: no such file; train base first, or name a judge's file with --teacher"
  fi
  if [[ $size == toy ]]; then
    make_toy_inputs
  else
    fetch_unless_replaced "${encoders[@]}"
    fetch_corpora
  fi
  for ((round = 1; round <= rounds; round++)); do
    train_round $round
  done
  local model=$out/$design$rounds
  if [[ $size == base || $size == small || $size == fast ]]; then
    thresholds="--threshold $(PYTHONPATH=$root/preprocess${PYTHONPATH:+:$PYTHONPATH} \
      python "$root/examples/judge/choose_thresholds.py" "$model/checkpoint_last.pt" "$data")"
  fi
  fairseq-qe export --model "$model/checkpoint_last.pt" --out "$model.safetensors" $thresholds
}

read_options "$@"
main
