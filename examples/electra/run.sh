#!/usr/bin/env bash
# QE with an ELECTRA for each side: continued pre-training, pseudo data and two stages of training.
# Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh small|paper [OPTION...] [-- more options for the QE model's fairseq-train]
  --langs SRC-TGT       language pair (en-zh)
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
  exit "$1"
}

public_electra() {
  case $1-$2 in
    en-small) echo google/electra-small-discriminator ;;
    en-paper) echo google/electra-base-discriminator ;;
    zh-small) echo hfl/chinese-electra-180g-small-discriminator ;;
    zh-paper) echo hfl/chinese-electra-180g-base-discriminator ;;
    *) die "name an encoder for $1 with --src-encoder or --mt-encoder" ;;
  esac
}

main() {
  local size=${1:-} langs=en-zh qe='' valid='' parallel=() layers=''
  local src_encoder='' mt_encoder='' src_generator='' mt_generator=''
  local pretrain=2000 pseudo=imitate pseudo_generator='' epochs=2 out='' name='' split=dev
  local precision=--cpu-bf16 rate=1e-4
  case $size in
    small) ;;
    paper) pretrain=100000 epochs=4 precision=--amp rate=5e-5 ;;
    -h | --help) usage 0 ;;
    *) usage 2 >&2 ;;
  esac
  shift
  read_options "$@"
  set -- "${more[@]}"
  [[ $pseudo =~ ^(imitate|argmax|none)$ && $epochs,$pretrain,$layers =~ ^[1-9][0-9]*,(0|[1-9][0-9]*),[0-9]*$ ]] ||
    usage 2 >&2
  out=${out:-runs/electra/$langs-$size} name=${name:-$pseudo}
  default_qe

  local languages=("${langs%-*}" "${langs##*-}") side language
  local encoders=("$src_encoder" "$mt_encoder") generators=("$src_generator" "$mt_generator")
  for side in 0 1; do
    language=${languages[side]}
    encoders[side]=${encoders[side]:-$(public_electra "$language" "$size")}
    generators[side]=${generators[side]:-${encoders[side]/%discriminator/generator}}
    ((pretrain)) || continue
    if ((${#parallel[@]} == 0)); then # The sides of a user's text need not match, so it is read as given.
      clean_parallel
      parallel=("$out/clean/train") valid=$out/clean/valid
    fi
    [[ -n $valid ]] || die "give text to validate on with --valid"
    train "$out/electra-$language" . --task electra_pretraining --arch electra --lang "$language" \
      --train-subset "$(IFS=, && echo "${parallel[*]}")" --valid-subset "$valid" \
      --discriminator "${encoders[side]}" --generator "${generators[side]}" \
      ${layers:+--encoder-layers $layers --generator-layers $layers} $precision --lr 2e-4 --adam-eps 1e-6 \
      --weight-decay 0.01 $(schedule "$pretrain" 32 32) --save-interval-updates 1000 ${PRETRAINING_OPTIONS:-}
    encoders[side]=$out/electra-$language/checkpoint_last.pt generators[side]=${encoders[side]}
  done

  local lines options=(--arch qe_electra $precision --lr $rate --weight-decay 0.01)
  local start=(--src-encoder "${encoders[0]}" --mt-encoder "${encoders[1]}" ${layers:+--encoder-layers $layers})
  lines=$(count_lines "$qe/train.src")
  if [[ $pseudo == none ]]; then
    train_qe "$out/$name" "$qe" "$langs" "${options[@]}" "${start[@]}" $(schedule "$epochs" "$lines" 16) "$@"
  else
    local made set from
    mkdir -p "$out/pseudo-$pseudo"
    made=$(cd "$out/pseudo-$pseudo" && pwd)
    for set in pe mt; do
      from=(--pe "$(existing "$qe/train.pe")")
      [[ $set == pe ]] || from+=(--mt "$(existing "$qe/train.mt")")
      [[ -e $made/from-$set.tags ]] || fairseq-qe pseudo -l "$langs" --tokenized --mode "$pseudo" \
        --src "$(existing "$qe/train.src")" "${from[@]}" --like "$qe/train" \
        --generator "${pseudo_generator:-${generators[1]}}" --out "$made/from-$set"
    done
    # First the set from post-edits. Then the set from MT and the real data, which are of one size.
    train_qe "$out/$name-stage1" "$qe" "$langs" "${options[@]}" "${start[@]}" \
      --train-subset "$made/from-pe" $(schedule 1 "$lines" 16) "$@"
    train_qe "$out/$name" "$qe" "$langs" "${options[@]}" --finetune-from-model "$out/$name-stage1/checkpoint_last.pt" \
      --train-subset "train,$made/from-mt" $(schedule "$epochs" "$lines" 16) "$@"
  fi
  judge "$out/$name" "$langs" "$qe/$split" "$split"
}

main "$@"
