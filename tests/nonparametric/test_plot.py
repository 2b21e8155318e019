import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver

from hf_firo.nonparametric import AdversarialPruningClassifier, RegionBasedAttack, plot_regions


def test_shows_regions_pruned_rows_and_attacks(noisy_rows):
    X, y, rows = noisy_rows()
    y = np.array(["left", "right"])[y]
    model = AdversarialPruningClassifier().fit(X, y)
    result = RegionBasedAttack(model).fit().attack(rows)
    ax = plot_regions(model, X, y, attacked=rows, result=result, resolution=20, ax=Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["left", "right", "pruned", "attacked"]
    (arrows,) = (artist for artist in ax.collections if isinstance(artist, Quiver))
    assert np.column_stack([arrows.X + arrows.U, arrows.Y + arrows.V]) == pytest.approx(result.points)
    left_dots = ax.collections[0]
    assert len(left_dots.get_offsets()) == np.sum(y[model.pruning_.sample_indices_] == "left")
    assert np.array_equal(ax.images[0].get_array()[10, 0], left_dots.get_facecolor()[0])


def test_refuses_three_features(noisy_rows):
    X, y, _ = noisy_rows(n_features=3)
    with pytest.raises(ValueError, match="Expected two features, got 3"):
        plot_regions(AdversarialPruningClassifier().fit(X, y), X, y)
