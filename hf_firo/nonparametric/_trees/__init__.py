"""The region-based attack on trees and their ensembles."""
