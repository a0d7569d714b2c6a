#!/usr/bin/env bash
# QE with an ELECTRA for each side: continued pre-training, pseudo data and two stages of training.
# Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh toy|small|paper [OPTION...] [-- more options for the QE model's fairseq-train]
  --langs SRC-TGT       language pair (en-zh; toy: en-de)
  --qe FOLDER           QE data in WMT's layout, with train.pe for pseudo data (runs/data/wmt20-qe/LANGS)
  --parallel PREFIX     raw text to pre-train on, PREFIX.SRC and PREFIX.TGT; may be repeated (the en-zh corpora)
  --valid PREFIX        the same, to validate pre-training on (the en-zh captions' dev set)
  --src-encoder NAME    a Hugging Face name or folder (a public ELECTRA, for en and zh)
  --mt-encoder NAME     the same for the target language
  --src-generator NAME  its generator (the encoder's name, with "generator" for "discriminator")
  --mt-generator NAME
  --layers N            keep the encoders' lowest N layers (all)
  --pretrain N          updates of continued pre-training, or 0 for none (small: 2000, paper: 100000)
  --pseudo MODE         imitate, argmax as in the paper, or none (imitate)
  --pseudo-generator NAME  the generator for pseudo data (the target language's, after pre-training)
  --epochs N            passes over the real data, or half as many over it and the pseudo data (small: 2, paper: 4)
  --out FOLDER          where everything goes (runs/electra/LANGS-SIZE)
  --name NAME           this QE model's folder, to train several on the same encoders and pseudo data (MODE)
  --split NAME          the split to score at the end (dev)
END
}

read_options() {
  size=${1-} langs=en-zh qe='' parallel=() valid='' layers='' pseudo=imitate pseudo_generator=''
  src_encoder='' mt_encoder='' src_generator='' mt_generator='' out='' name='' split=dev
  case $size in
    toy) pretrain=4 epochs=1 precision=--cpu-bf16 rate=1e-4 langs=en-de ;;
    small) pretrain=2000 epochs=2 precision=--cpu-bf16 rate=1e-4 ;;
    paper) pretrain=100000 epochs=4 precision=--amp rate=5e-5 ;;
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
      --src-encoder) src_encoder=${2-} ;;
      --mt-encoder) mt_encoder=${2-} ;;
      --src-generator) src_generator=${2-} ;;
      --mt-generator) mt_generator=${2-} ;;
      --layers) layers=${2-} ;;
      --pretrain) pretrain=${2-} ;;
      --pseudo) pseudo=${2-} ;;
      --pseudo-generator) pseudo_generator=${2-} ;;
      --epochs) epochs=${2-} ;;
      --out) out=${2-} ;;
      --name) name=${2-} ;;
      --split) split=${2-} ;;
      --) shift; break ;;
      *) bad_usage ;;
    esac
    shift 2 || bad_usage
  done
  training_options=("$@")
  [[ $pseudo =~ ^(imitate|argmax|none)$ ]] || bad_usage
  is_positive "$epochs" || bad_usage
  [[ $pretrain == 0 ]] || is_positive "$pretrain" || bad_usage
  [[ $layers =~ ^[0-9]*$ ]] || bad_usage
  out=${out:-runs/electra/$langs-$size}
  name=${name:-$pseudo}
}

# public_electra LANGUAGE: prints the name of its discriminator.
public_electra() {
  case $1-$size in
    en-small) echo google/electra-small-discriminator ;;
    en-paper) echo google/electra-base-discriminator ;;
    zh-small) echo hfl/chinese-electra-180g-small-discriminator ;;
    zh-paper) echo hfl/chinese-electra-180g-base-discriminator ;;
    *) die "name an encoder for $1 with --src-encoder or --mt-encoder" ;;
  esac
}

# continue_pretraining LANGUAGE DISCRIMINATOR GENERATOR
continue_pretraining() {
  local language=$1 discriminator=$2 generator=$3 subsets
  # The two sides of a user's text need not match, so only the default corpora are cleaned.
  if ((${#parallel[@]} == 0)); then
    clean_parallel
    parallel=("$out/clean/train")
    valid=$out/clean/valid
  fi
  [[ -n $valid ]] || die "give text to validate on with --valid"
  subsets=$(IFS=, && echo "${parallel[*]}")
  train "$out/electra-$language" . --task electra_pretraining --arch electra --lang "$language" \
    --train-subset "$subsets" --valid-subset "$valid" --discriminator "$discriminator" --generator "$generator" \
    ${layers:+--encoder-layers $layers --generator-layers $layers} $precision --lr 2e-4 --adam-eps 1e-6 \
    --weight-decay 0.01 $(schedule_updates "$pretrain" 32) --save-interval-updates 1000 ${PRETRAINING_OPTIONS:-}
}

# make_pseudo_set PREFIX OPTION...
make_pseudo_set() {
  local prefix=$1
  shift
  if [[ ! -e $prefix.tags ]]; then
    fairseq-qe pseudo -l "$langs" --tokenized --mode "$pseudo" --src "$(existing "$qe/train.src")" \
      --pe "$(existing "$qe/train.pe")" "$@" --like "$qe/train" \
      --generator "${pseudo_generator:-$mt_generator}" --out "$prefix"
  fi
}

# train_stage FOLDER EPOCHS OPTION...
train_stage() {
  local folder=$1 passes=$2
  shift 2
  train_qe "$folder" "$qe" "$langs" --arch qe_electra $precision --lr $rate --weight-decay 0.01 "$@" \
    $(schedule_epochs "$passes" "$lines" 16) "${training_options[@]}"
}

check_inputs() {
  local needed=("$src_encoder" "$mt_encoder")
  if ((pretrain > 0)); then
    needed+=("$src_generator" "$mt_generator")
  fi
  if [[ $pseudo == none ]]; then
    check_qe "$qe"
  else
    check_qe "$qe" pe
    needed+=("${pseudo_generator:-$mt_generator}")
  fi
  fetch_encoders "${needed[@]}"
}

main() {
  local src=${langs%-*} tgt=${langs##*-}
  default_qe
  if [[ $size == toy && -z $src_encoder$mt_encoder ]]; then
    src_encoder=$toy/electra mt_encoder=$toy/electra
    src_generator=$toy/electra-generator mt_generator=$toy/electra-generator
  fi
  src_encoder=${src_encoder:-$(public_electra "$src")}
  mt_encoder=${mt_encoder:-$(public_electra "$tgt")}
  src_generator=${src_generator:-${src_encoder/%discriminator/generator}}
  mt_generator=${mt_generator:-${mt_encoder/%discriminator/generator}}
  check_inputs

  if ((pretrain > 0)); then
    continue_pretraining "$src" "$src_encoder" "$src_generator"
    continue_pretraining "$tgt" "$mt_encoder" "$mt_generator"
    src_encoder=$out/electra-$src/checkpoint_last.pt
    mt_encoder=$out/electra-$tgt/checkpoint_last.pt
    mt_generator=$mt_encoder # The checkpoint holds both networks.
  fi

  local encoders=(--src-encoder "$src_encoder" --mt-encoder "$mt_encoder" ${layers:+--encoder-layers $layers})
  lines=$(count_lines "$qe/train.src")
  if [[ $pseudo == none ]]; then
    train_stage "$out/$name" "$epochs" "${encoders[@]}"
  else
    local made
    mkdir -p "$out/pseudo-$pseudo"
    made=$(cd "$out/pseudo-$pseudo" && pwd)
    make_pseudo_set "$made/from-pe"
    make_pseudo_set "$made/from-mt" --mt "$(existing "$qe/train.mt")"
    # First the set from post-edits. Then the set from MT and the real data, which are of one size.
    train_stage "$out/$name-stage1" 1 "${encoders[@]}" --train-subset "$made/from-pe"
    train_stage "$out/$name" "$epochs" --finetune-from-model "$out/$name-stage1/checkpoint_last.pt" \
      --train-subset "train,$made/from-mt"
  fi
  score_and_evaluate "$out/$name/checkpoint_best.pt" "$langs" "$qe/$split" "$out/$name/$split.jsonl"
}

read_options "$@"
main
