"""Operations on plain arrays of pixels: colour, resizing, degradations and synthetic scenes."""
