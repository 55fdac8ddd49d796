"""A stable signature from few patients and many genes, with a score that can be trusted.

The data is simulated: 8 of 3,000 genes differ between the two groups.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import fewer

rng = np.random.default_rng(0)
responded = np.arange(120) % 2
levels = rng.normal(size=(120, 3000))
levels[:, :8] += 1.0 * responded[:, np.newaxis]
genes = pd.DataFrame(levels).add_prefix("gene_")

top_genes = fewer.Ranker("t_test", n_features_to_select=30)
signature = fewer.StabilitySelector(top_genes, random_state=0)
print("Signature:", *signature.fit(genes, responded).get_feature_names_out(), end="\n\n")

model = LogisticRegression()
print("Held-out accuracy, selecting within each fold:")
print(fewer.compare({"stable": signature, "top 30": top_genes}, model, genes, responded))

flattering = cross_val_score(model, top_genes.fit_transform(genes, responded), responded).mean()
print(f"\nSelecting the top 30 first and cross-validating afterwards would claim {flattering:.2f}.")
