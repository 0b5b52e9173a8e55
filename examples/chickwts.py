"""R's summary of weight ~ feed, and what to expect of chicks fed on sunflower."""

import formulapi as fp

chickwts = fp.data("chickwts")
fit = fp.lm("weight ~ feed", chickwts)
print(fit.summary())
for interval in ("confidence", "prediction"):
    print(f"Sunflower, 95% {interval} interval:")
    print(fit.predict({"feed": "sunflower"}, interval=interval).to_string(index=False, float_format="%.2f"))
