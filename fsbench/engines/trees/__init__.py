"""CART trees and random forests, which share one grower."""
