"""Trains single trees and forests, which grow by exact splits."""
