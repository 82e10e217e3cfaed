format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/diagnose
      - file: book/symptoms
      - file: book/guide
      - file: notebooks/softplus
  - caption: Divergences
    chapters:
      - file: notebooks/kl
      - file: notebooks/js
  - caption: At language-model scale
    chapters:
      - file: book/scale
      - file: book/trainers
      - file: notebooks/heads
      - file: notebooks/sampled
      - file: notebooks/vocabulary
  - caption: PyTorch's losses
    chapters:
      - file: notebooks/regression
      - file: notebooks/classification
      - file: notebooks/likelihood
      - file: notebooks/margins
  - caption: Layers
    chapters:
      - file: notebooks/logsumexp
      - file: notebooks/norms
  - caption: Statistics
    chapters:
      - file: notebooks/variance
      - file: notebooks/ordering
  - caption: Speed and rounding
    chapters:
      - file: notebooks/shortcuts
      - file: notebooks/rounding
      - file: notebooks/summation
  - caption: Distributions
    chapters:
      - file: book/families
      - file: notebooks/tails
      - file: notebooks/uniform
      - file: notebooks/normal
      - file: notebooks/exponential
      - file: notebooks/extremes
      - file: notebooks/excess
      - file: notebooks/cauchy
      - file: notebooks/unit
      - file: notebooks/kumaraswamy
      - file: notebooks/squashed
      - file: notebooks/circle
      - file: notebooks/multivariate
  - caption: Gamma and beta functions
    chapters:
      - file: notebooks/large
      - file: notebooks/exprel
      - file: notebooks/incomplete
      - file: notebooks/gamma
      - file: notebooks/beta
      - file: notebooks/student
  - caption: Coins and counts
    chapters:
      - file: notebooks/coins
      - file: notebooks/counts
      - file: notebooks/waiting
      - file: notebooks/dice
  - caption: Distributions made of others
    chapters:
      - file: notebooks/intervals
      - file: notebooks/censoring
  - caption: Your own formulas
    chapters:
      - file: notebooks/own
  - caption: Reference
    chapters:
      - file: book/api
      - file: book/formulas
      - file: book/differences
      - file: book/accuracy
      - file: book/certificates
      - file: book/speed
      - file: book/contributing
  - caption: Appendices
    chapters:
      - file: notebooks/softmax
      - file: notebooks/elementary
      - file: notebooks/special
      - file: notebooks/borrowed
