"""The stronger model of notebook 14, `train` and `predict`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "ablations": ["cost", "single_heads"],
        "model": ["classify", "evaluate", "fit", "out_of_fold"],
        "model_folder": ["load_model", "save_model"],
        "opening": ["open_model"],
        "screening": ["find_xrays", "kept_predictions", "named", "summary"],
        "unlike": ["flag_rates", "unlike_xrays", "write_examples"],
        "uploads": ["pictures", "results_table", "upload_panel"],
    },
)
