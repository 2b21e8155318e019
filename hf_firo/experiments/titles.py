"""How defences and tasks are named in tables and plots."""

TITLES = {
    "none": "No defence",
    "firo": "hf-firo",
    "firo_human": "hf-firo set for human typos",
    "paper": "The paper's FiRo",
    "scrnn_u": "scRNNu",
    "scrnn_p": "scRNNp",
    "roben": "RobEn",
    "adversarial": "Adversarial training",
    "no_context": "No context",
    "local_attention": "Local self-attention",
    "global_attention": "Global self-attention",
}
TASK_TITLES = {
    "sst2": "SST-2",
    "mrpc": "MRPC",
    "rte": "RTE",
    "qnli": "QNLI",
    "qqp": "QQP",
    "mnli": "MNLI",
    "conll2003": "CoNLL-2003",
    "own": "Your classifier",
}
