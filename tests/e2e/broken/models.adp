channel x: V every 1 s
model a = autoencodr(x, window: 50 samples)
model b = autoencoder(x, window: 5 s)
model c = autoencoder(x, window: 8 samples, layers: [16, 8])
model d = pca(x, window: 8 samples, component: 2)
model e = knn(x, threshold: 3)
model f = ridge(3 V, window: 8 samples)
model g = kmeans(x, window: 1_000_000 samples)
model h = novelty(h.score)
model i = novelty(x)
rule r { warning when i > 1 or i.scor > 1 or i.score > 1 V }
model j = novelty(x) while state(r) == nominal
