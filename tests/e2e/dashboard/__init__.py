"""The dashboard in a browser. As a package, its tests share one browser and one fit."""
