//! The jobs that the command line and Python both offer.
