"""The published method written out from its equations, with nothing shared with the core."""

import itertools
from dataclasses import dataclass, field

import cvxpy as cp
import numpy as np
from scipy import sparse
from wsdg import _core
from wsdg.published.margin import Privileged, solve_margin

FORMS = ["dense", "sparse", "kernel"]


@dataclass
class Case:
    X: np.ndarray
    labels: np.ndarray
    bags: np.ndarray
    B: np.ndarray
    n_classes: int
    weights: np.ndarray
    Z: np.ndarray | None = None
    eta: float = 0.6
    C1: float = 2.0
    C2: float = 0.5
    C3: float = 1.5
    C4: float = 0.1
    gamma: float = 4.0
    members: list = field(init=False)

    def __post_init__(self):
        self.members = [np.flatnonzero(self.bags == b) for b in range(self.bags.max() + 1)]

    @property
    def quotas(self):
        return np.array([max(1, round(self.eta * len(rows))) for rows in self.members])

    @property
    def bag_weights(self):
        return np.array([self.weights[rows].mean() for rows in self.members])

    @property
    def rivals(self):
        """(L, C·M): which classifiers belong to another class than the bag's."""
        own = self.labels[[rows[0] for rows in self.members]]
        return np.repeat(np.arange(self.n_classes), self.B.shape[1]) != own[:, None]

    def required(self, h):
        return np.array([h[rows].mean() for rows in self.members])

    def psi(self, h, features):
        """One row ψ(h, B_l, c, m) for each true cell of `rivals`."""
        phi = np.c_[features, np.ones(len(features))]
        probabilities = self.B / self.B.sum(axis=1, keepdims=True)
        vectors = []
        for bag, rival in np.argwhere(self.rivals):
            rows = self.members[bag]
            vector = np.zeros((self.n_classes, self.B.shape[1], phi.shape[1]))
            for i in rows:
                vector[self.labels[i]] += h[i] * np.outer(probabilities[i], phi[i])
                vector[divmod(rival, self.B.shape[1])] -= h[i] * phi[i]
            vectors.append(vector.ravel() / len(rows))
        return np.array(vectors)

    def spread(self, h):
        """C2·h'Ph"""
        phi = np.c_[self.X, np.ones(len(self.X))]
        shares = [column / column.sum() for column in self.B.T if column.any()]
        pairs = itertools.permutations(shares, 2)
        return self.C2 * sum(np.sum((((a - b) * h) @ phi) ** 2) for a, b in pairs)

    def violation(self, h, alpha, r):
        """The objective of the search for h."""
        value = np.sum((alpha[self.rivals] @ self.psi(h, self.X)) ** 2) / 2 + self.spread(h)
        if self.Z is not None:
            value += np.sum((r[self.rivals] @ self.psi(h, self.Z)) ** 2) / (2 * self.gamma)
        return value

    def selections(self):
        choices = map(itertools.combinations, self.members, self.quotas)
        for chosen in itertools.product(*choices):
            yield np.isin(np.arange(len(self.X)), np.concatenate(chosen)).astype(float)

    def random_selection(self, rng):
        h = np.zeros(len(self.X))
        for rows, quota in zip(self.members, self.quotas, strict=True):
            h[rng.choice(rows, quota, replace=False)] = 1
        return h

    def minimum(self, planes):
        """The primal (19) over the given selections, by a conic solver, and its Σ_t w_t."""
        bag = np.nonzero(self.rivals)[0]
        required, weights = self.required(planes[0])[bag], self.bag_weights
        d = cp.Variable(len(planes), nonneg=True)

        def margins_and_norm(features):
            psis = [self.psi(h, features) for h in planes]
            w = cp.Variable((len(planes), psis[0].shape[1]))
            norm = cp.sum_squares(w)
            if len(planes) > 1:
                norm = sum(cp.quad_over_lin(w[t], d[t]) for t in range(len(planes)))
            return np.hstack(psis) @ cp.vec(w, order="C"), norm / 2, w

        margins, cost, w = margins_and_norm(self.X)
        xi, epsilon = (cp.Variable(len(weights), nonneg=True) for _ in range(2))
        cost += self.C1 * weights @ xi - d @ np.array([self.spread(h) for h in planes])
        constraints = [cp.sum(d) == 1]
        if self.Z is not None:
            slacks, norm, _ = margins_and_norm(self.Z)
            cost += self.gamma * norm + self.C3 * weights @ epsilon
            cost += self.C4 * weights[bag] @ slacks
            constraints.append(slacks >= required - epsilon[bag])
            margins += slacks
        constraints.append(margins >= required - xi[bag])
        problem = cp.Problem(cp.Minimize(cost), constraints)
        with np.errstate(divide="ignore", invalid="ignore"):  # cvxpy evaluates ‖w‖²/d at d = 0
            problem.solve(cp.CLARABEL)
        assert problem.status == cp.OPTIMAL
        return problem.solution.opt_val, w.value.sum(axis=0)

    def problem(self, form, tol=1e-9):
        """The same problem for the core's single steps."""
        return _core.Problem(
            core_features(self.X, form),
            _core.Bags(self.bags, self.labels, self.n_classes, self.B, self.weights),
            None if self.Z is None else core_features(self.Z, form),
            C1=self.C1, C2=self.C2, C3=self.C3, C4=self.C4, privileged_penalty=self.gamma,
            tol=tol, max_iter=5000, max_planes=1,
        )  # fmt: skip

    def solve(self, form="dense", **overrides):
        convert = {"dense": np.asarray, "sparse": sparse.csr_array, "kernel": lambda X: X @ X.T}
        is_gram = form == "kernel"
        arguments = {
            "features": convert[form](self.X), "is_gram": is_gram, "labels": self.labels,
            "n_classes": self.n_classes, "bags": self.bags, "domain_weights": self.B,
            "eta": self.eta, "C1": self.C1, "C2": self.C2, "sample_weight": self.weights,
        }  # fmt: skip
        if self.Z is not None:
            text = convert[form](self.Z)
            arguments["privileged"] = Privileged(text, is_gram, self.C3, self.C4, self.gamma)
        return solve_margin(**arguments | overrides)


def core_features(X, form):
    if form == "sparse":
        rows = sparse.csr_array(X)
        return _core.sparse_features(rows.data, rows.indices, rows.indptr, X.shape[1])
    return _core.dense_features(X @ X.T if form == "kernel" else X, form == "kernel")


def wide_case(n_bags, width):
    """Bags of five in three classes and two domains, with rows of unit length."""
    rng = np.random.default_rng(0)
    bags = np.arange(5 * n_bags) // 5
    X = rng.normal(size=(len(bags), width)) + rng.normal(0, 0.3, (3, width))[bags % 3]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    B = np.eye(2)[rng.integers(0, 2, len(X))]
    return Case(X, bags % 3, bags, B, 3, np.ones(len(X)), eta=0.8)


def random_case(seed, sizes=None, privileged=False):
    """A small problem. By turns it has bags of one, an empty domain, zero rows or tied rows."""
    rng = np.random.default_rng(seed)
    n_classes, n_domains, width = rng.integers(2, 5), rng.integers(1, 4), rng.integers(1, 12)
    if sizes is None:
        sizes = rng.integers(1, 2 if seed % 5 == 1 else 8, rng.integers(n_classes, 10))
    bags = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    labels, n = bags % n_classes, len(bags)
    X = rng.normal(size=(n, width)) + rng.normal(size=(n_classes, width))[labels]
    X[rng.random(X.shape) < 0.3] = 0
    B = rng.dirichlet(np.ones(n_domains), n)
    if seed % 5 == 2:
        B = np.eye(n_domains + 1)[B.argmax(axis=1)]
    if seed % 5 == 3:
        X[bags % 3 == 0] = 0
    if seed % 5 == 4:
        X = X[rng.integers(0, 3, n)]
    weights = rng.uniform(0.2, 2, n) if seed % 2 else np.ones(n)
    Z = rng.poisson(0.5, (n, 4)).astype(float) if privileged else None
    return Case(X, labels, bags, B, n_classes, weights, Z)
