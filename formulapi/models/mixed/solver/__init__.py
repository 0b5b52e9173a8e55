"""The likelihoods of mixed models (Bates, Mächler, Bolker and Walker 2015), with their exact gradients."""
