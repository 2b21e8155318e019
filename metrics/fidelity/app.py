from pathlib import Path

from hf_firo.evaluation.widget import metric_widget

metric_widget(Path(__file__).with_name("fidelity.py")).launch()
