#!/usr/bin/env bash
# Trains the default architecture, the paper's and its ablations on one small budget, and scores each.
# Usage: benchmarks/architectures.sh DATA OUTPUT CORPUS_FILE...
set -euo pipefail
data=$1 output=$2
shift 2
shared=(--epochs 1.5 --set batch_words=2500 --set learning_rate=0.005 --set max_vocabulary=100000
    --set model.embedding_size=64 --word-list /usr/share/dict/american-english-large --word-frequencies wordfreq:en)

for context in window weighted none local_attention global_attention; do
    recipe=()
    [ $context = window ] || recipe=(--recipe paper)
    echo "== $context"
    firo train "$@" --output "$output/$context" "${recipe[@]}" "${shared[@]}" --set "model.context=\"$context\""
    python "$(dirname "$0")/accuracy.py" "$data" --model "$output/$context" | grep '^mean'
done
