//! The frei0r filter. It is installed as `screenwarp.so`.

screenwarp_frei0r::export!(FILTER);
