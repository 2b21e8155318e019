"""The region-based attack on trees and their ensembles.

Modules with kernels import each other by their full names, as only those renew the cache of compiled code.
"""
