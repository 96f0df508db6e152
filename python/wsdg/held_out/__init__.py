"""The default method: judge each label by held-out evidence, and learn from the soft labels."""

from wsdg.held_out.fit import class_posteriors, fit_held_out

__all__ = ["class_posteriors", "fit_held_out"]
