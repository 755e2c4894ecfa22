"""Canonical correspondence analysis and variance inflation (Table 3), as R's vegan computes them.

Every row sums to one, so samples have equal weight, and CCA is a regression of the chi-square residuals.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from core.arrays import FloatArray
from core.errors import InputError
from core.runtime.pool import batches_of, parallel_map
from core.stats.noise import stream
from core.stats.skill import correlation


@dataclass(frozen=True)
class Ordination:
    total: float  # inertia
    eigenvalues: FloatArray
    correlations: FloatArray  # of each axis: the samples' scores from their taxa with those from their climate
    loadings: FloatArray  # variables by axes: correlations
    taxon_scores: FloatArray  # taxa by axes: mean position of each; NaN if absent
    inflation: FloatArray  # of each variable
    # For the whole model, then each variable as it is added, then each axis:
    inertia: FloatArray
    f: FloatArray
    p: FloatArray


def _tests(
    explained: FloatArray, overlap: FloatArray, rotation: FloatArray, along_axes: FloatArray, free: int, total: float
) -> FloatArray:
    """F statistics for each ordering of the samples (the first dimension).

    `explained` is the inertia that an orthonormal basis of the variables explains, as variables by taxa. `overlap`
    is that of the reordered axes with the true ones.
    """
    terms, rotated = (explained**2).sum(axis=2), rotation.T @ explained
    statistics = [np.column_stack([terms.mean(axis=1), terms]) * free / (total - terms.sum(axis=1, keepdims=True))]
    for axis in range(len(rotation)):  # an axis is tested on what the earlier ones leave
        part = rotated - overlap[:, :, :axis] @ along_axes[:axis]
        largest = np.linalg.eigvalsh(part[:, axis:] @ part[:, axis:].transpose(0, 2, 1))[:, -1]
        statistics.append(largest * free / (total - (along_axes[:axis] ** 2).sum() - (part**2).sum(axis=(1, 2))))
    return np.column_stack(statistics)


def canonical_correspondence(shares: csr_array, climate: FloatArray, permutations: int, seed: int) -> Ordination:
    count, variables = climate.shape
    centred = climate - climate.mean(axis=0)
    mean_share = shares.sum(axis=0) / max(count, 1)
    if count < variables + 3 or np.linalg.matrix_rank(centred) < variables or (mean_share > 0).sum() <= variables:
        raise InputError(
            "CCA needs more samples and more taxa than variables, and no variable that the others determine."
        )
    scale = 1 / np.sqrt(count * np.where(mean_share > 0, mean_share, np.inf))
    weighted = csr_array(shares * scale)  # against a centred vector, this acts as the chi-square residuals do
    transposed, total = weighted.T, float((weighted.data**2).sum() - 1)
    basis = np.linalg.qr(centred)[0]
    explained = (transposed @ basis).T
    rotation, roots, taxon_axes = np.linalg.svd(explained, full_matrices=False)
    signs = np.sign(rotation[np.abs(rotation).argmax(axis=0), range(variables)])  # so that plots do not flip
    rotation, taxon_axes = rotation * signs, taxon_axes * signs[:, None]
    axes, along_axes = basis @ rotation, rotation.T @ explained

    def statistics(orders: np.ndarray) -> FloatArray:
        shuffled = basis.take(orders.T, axis=0).reshape(count, -1)  # every ordering's variables side by side
        by_taxon, overlap = ((left @ shuffled).T.reshape(len(orders), variables, -1) for left in (transposed, axes.T))
        return _tests(by_taxon, rotation.T @ overlap, rotation, along_axes, count - variables - 1, total)

    f = statistics(np.arange(count)[None])[0]

    def as_large(batch: slice) -> FloatArray:
        random = stream(seed, "ordination", batch.start)
        return (statistics(np.array([random.permutation(count) for _ in range(permutations)[batch]])) >= f).sum(axis=0)

    exceeded = np.sum(list(parallel_map(as_large, batches_of(50, permutations), "Permuting samples")), axis=0)
    return Ordination(
        total=total,
        eigenvalues=roots**2,
        correlations=correlation((weighted @ taxon_axes.T).T, axes.T),
        loadings=correlation(centred.T[:, None], axes.T),
        taxon_scores=along_axes.T / np.sqrt(np.where(mean_share > 0, mean_share, np.nan))[:, None],
        inflation=np.diag(np.linalg.inv(np.atleast_2d(np.corrcoef(centred.T)))),
        inertia=np.r_[(roots**2).sum(), (explained**2).sum(axis=1), roots**2],
        f=f,
        p=(1 + exceeded) / (1 + permutations),
    )
