#!/usr/bin/env bash
# One cross-encoder for several pairs, which knows gross errors, as a slim file. Run it again to resume.
# shellcheck disable=SC2046,SC2086
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

usage() {
  cat <<'END'
usage: run.sh small|base [OPTION...] [-- more options for fairseq-train]
  --langs PAIRS     language pairs, with commas (MLQE-PE's seven)
  --qe FOLDER       a subfolder for each, with train.* and dev.* in WMT's layout, and train.pe (runs/data/wmt21-qe)
  --extra N         lines of each pair that become post-edits, and changed numbers or names; twice as many become gross errors (200)
  --generator NAME  for lines that have no number or name to change (FacebookAI/xlm-roberta-base)
  --updates N       of 16 lines each (4000)
  --out FOLDER      where everything goes (runs/multilingual/SIZE)
END
  exit "$1"
}

# The languages of XLM-R, from which the small encoder is distilled.
known=af,am,ar,as,az,be,bg,bn,br,bs,ca,cs,cy,da,de,el,en,eo,es,et,eu,fa,fi,fr,fy,ga,gd,gl,gu,ha,he,hi,hr,hu,hy,id,is,it
known+=,ja,jv,ka,kk,km,kn,ko,ku,ky,la,lo,lt,lv,mg,mk,ml,mn,mr,ms,my,nb,ne,nl,no,om,or,pa,pl,ps,pt,ro,ru,sa,sd,si,sk,sl
known+=,so,sq,sr,su,sv,sw,ta,te,th,tl,tr,ug,uk,ur,uz,vi,xh,yi,zh

# slice PREFIX FIRST LAST OUT: these lines' sources and post-edits.
slice() {
  local side
  for side in src pe; do
    gzip -cdf -- "$(existing "$1.$side")" | sed -n "$2,$3p" >"$4.$side"
  done
}

# add_pair PAIR: its real sets, and three made from its post-edits.
add_pair() {
  local real=$qe/$1/train own=$out/data/$1
  [[ ! -e $own/done ]] || return 0
  mkdir -p "$own"
  cp "$qe/$1"/{train,dev}.* "$own"
  slice "$real" 1 "$extra" "$own/right"
  cp "$own/right.pe" "$own/right.mt"
  fairseq-qe label --mt "$own/right.mt" --pe "$own/right.pe" --out "$own/right"
  local make=(fairseq-qe pseudo -l "$1" --tokenized --like "$real" --generator "$generator" --gross 1)
  make+=(--src "$own/lines.src" --pe "$own/lines.pe")
  slice "$real" $((extra + 1)) $((2 * extra)) "$own/lines"
  "${make[@]}" --gross-kinds number name --out "$own/changed"
  slice "$real" $((2 * extra + 1)) $((4 * extra)) "$own/lines"
  rm -f "$own/gross.da"
  "${make[@]}" --gross-kinds copy unrelated cut loop --out "$own/gross"
  # Nobody has assessed these lines. They are given the z-score of a very bad translation.
  [[ ! -e $(existing "$real.da") ]] || sed 's/.*/-2.5/' "$own/gross.hter" >"$own/gross.da"
  touch "$own/done"
}

main() {
  local size=${1:-} langs=en-de,en-zh,et-en,ne-en,ro-en,ru-en,si-en qe='' extra=200 updates=4000 out='' model
  local generator=FacebookAI/xlm-roberta-base
  case $size in
    small) model=(--encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --lr 1.5e-3) ;;
    base) model=(--encoder FacebookAI/xlm-roberta-base --lr 1e-3) ;;
    -h | --help) usage 0 ;;
    *) usage 2 >&2 ;;
  esac
  read_options "${@:2}"
  [[ $extra,$updates =~ ^[1-9][0-9]*,[1-9][0-9]*$ ]] || usage 2 >&2
  out=${out:-runs/multilingual/$size}

  local pair
  for pair in ${langs//,/ }; do
    [[ -n $qe ]] || fetch_qe wmt21 "$pair"
    qe=${qe:-runs/data/wmt21-qe} start add_pair "$pair"
  done
  finish
  train_qe "$out" "$out/data" "$langs" --arch qe_cross_encoder --train-subset train,right,changed,gross \
    --other-languages $known --adapter-rank 16 --head-lr 1e-3 --freeze-layers 3 --da-weight 0.2 --gross-da -1 \
    --cpu-int8 --save-interval-updates 1200 \
    "${model[@]}" $(schedule 1 $((16 * updates)) 16) "${more[@]}"
  fairseq-qe export --model "$out/checkpoint_best.pt" --out "$out/model.safetensors"
  for pair in ${langs//,/ }; do
    echo "$pair"
    score_split "$pair" "$out/data/$pair/dev" "$out/dev.$pair.jsonl" --model "$out/model.safetensors"
    fairseq-qe evaluate --pred "$out/dev.$pair.jsonl" --gold "$out/data/$pair/dev"
  done
}

main "$@"
