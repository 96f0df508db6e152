"""Turn pictures, videos and prompts into features with pretrained encoders."""

from wsdg.embedding.items import embed_items
from wsdg.embedding.pipeline import Embedding, embed
from wsdg.embedding.record import DEFAULT_ENCODER
from wsdg.embedding.text import TextHalf, text_half

__all__ = ["DEFAULT_ENCODER", "Embedding", "TextHalf", "embed", "embed_items", "text_half"]
