"""Class names as a vision-language encoder understands them."""

from wsdg.names.class_names import PHOTO, ClassNames, TextHalf, text_products

__all__ = ["PHOTO", "ClassNames", "TextHalf", "text_products"]
