// Replaces the theme's 1.5 MB script of icons. Its stylesheet has the same icons as a font.
