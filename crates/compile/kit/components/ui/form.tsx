import { Slot } from "radix-ui";
import { createContext, useContext, useId, type ComponentProps } from "react";
import { Controller, FormProvider, get, useFormState, type ControllerProps, type FieldError, type FieldPath, type FieldValues } from "react-hook-form";
import { Label } from "@/components/ui/label";
import { quietText } from "@/lib/looks";
import { cn } from "@/lib/styled";

const FieldName = createContext("");
const ItemId = createContext<string | undefined>(undefined);

export const Form = FormProvider;

export function FormField<Values extends FieldValues, Name extends FieldPath<Values>>(props: ControllerProps<Values, Name>) {
  return (
    <FieldName.Provider value={props.name}>
      <Controller {...props} />
    </FieldName.Provider>
  );
}

/** The enclosing field's error, and the ids that tie its parts together. */
export function useFormField() {
  const [name, id] = [useContext(FieldName), useContext(ItemId)];
  const error: FieldError | undefined = get(useFormState({ name }).errors, name);
  return { id, name, error, invalid: Boolean(error), formItemId: id, formDescriptionId: `${id}-hint`, formMessageId: `${id}-error` };
}

export function FormItem({ className, ...props }: ComponentProps<"div">) {
  return (
    <ItemId.Provider value={useId()}>
      <div {...props} className={cn("grid content-start gap-1.5", className)} />
    </ItemId.Provider>
  );
}

export function FormLabel(props: ComponentProps<typeof Label>) {
  return <Label htmlFor={useContext(ItemId)} {...props} />;
}

export function FormControl(props: ComponentProps<typeof Slot.Root>) {
  const field = useFormField();
  return <Slot.Root id={field.id} aria-invalid={field.invalid} aria-describedby={`${field.formDescriptionId} ${field.formMessageId}`} {...props} />;
}

export function FormDescription({ className, ...props }: ComponentProps<"p">) {
  return <p id={useFormField().formDescriptionId} {...props} className={cn(quietText, className)} />;
}

export function FormMessage({ className, children, ...props }: ComponentProps<"p">) {
  const { error, formMessageId } = useFormField();
  const message = error?.message ?? children;
  if (!message) return null;
  return (
    <p id={formMessageId} role="alert" {...props} className={cn("text-sm text-destructive", className)}>
      {message}
    </p>
  );
}
