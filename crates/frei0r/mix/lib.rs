//! The frei0r transition. It is installed as `screenwarpmix.so`.

screenwarp_frei0r::export!(TRANSITION);
