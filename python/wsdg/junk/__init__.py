"""Find items of no class, which a classifier of the given labels would learn as part of one.

Such junk is tied to its query and looks alike, so held-out scores cannot show it. Each cue here
says how unlike each class an item is, in log-odds that add up.
"""

from wsdg.junk.crawl import CrawlScope
from wsdg.junk.distance import Neighbourhood
from wsdg.junk.names import NameMargin
from wsdg.junk.revision import picture_weights, revise
from wsdg.junk.style import Style
from wsdg.junk.typicality import Typicality

__all__ = [
    "CrawlScope",
    "NameMargin",
    "Neighbourhood",
    "Style",
    "Typicality",
    "picture_weights",
    "revise",
]
