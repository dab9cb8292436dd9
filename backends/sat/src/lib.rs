//! Invar's SAT back end, on CaDiCaL.
